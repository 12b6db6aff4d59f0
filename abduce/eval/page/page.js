"use strict";
// Data enters the page only as text nodes and canvas pixels, never as markup.
const byId = (id) => document.getElementById(id);
const { palette, runs } = JSON.parse(byId("index").textContent);
const ROWS_AT_ONCE = 500;
const GRID_PIXELS = 210;
const dialog = byId("task");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

// The matrix

const results = runs.map((run) => new Map(run.tasks.map((task) => [task.id, resultOf(task)])));
const FILTERS = {
  all: () => true,
  solved: (task) => task.state === "solved",
  missed: (task) => task.state === "missed" || task.state === "partly",
  overlooked: (task) => task.overlooked,
  misled: (task) => task.misled,
  judged: (task) => task.judged,
  unfinished: (task) => task.state === "unfinished",
  differs: (task) => results.some((run) => run.has(task.id) && run.get(task.id) !== resultOf(task)),
};
let listed = [];

function resultOf(task) {
  return task.state === "partly" ? `${task.solved} of ${task.inputs}` : task.state;
}

function list() {
  const run = runs[byId("run").value];
  const words = byId("find").value.trim().toLowerCase();
  const wanted = (task) =>
    FILTERS[byId("show").value](task) && `${task.id} ${task.rule}`.toLowerCase().includes(words);
  listed = [...run.tasks.keys()].filter((place) => wanted(run.tasks[place]));
  byId("count").textContent = `${listed.length} of ${run.tasks.length}`;
  const headers = ["Task", "Result", "Cost", ...run.sources].map((name) => make("th", "", name));
  byId("matrix").tHead.replaceChildren(make("tr", "", headers));
  byId("matrix").tBodies[0].replaceChildren();
  listMore();
}

function listMore() {
  const body = byId("matrix").tBodies[0];
  body.append(...listed.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(row));
}

function row(place) {
  const number = byId("run").value;
  const task = runs[number].tasks[place];
  const link = make("a", "", task.id);
  link.href = `#${number}/${place}`;
  const cells = task.sources.map((counts) => {
    if (!counts) return make("td");
    const [right, tries] = counts;
    if (task.state === "unscored") return make("td", "quiet", String(tries));
    const cell = make("td", right ? "heat" : "quiet", `${right}/${tries}`);
    cell.style.setProperty("--heat", `${10 + (35 * right) / tries}%`);
    return cell;
  });
  const result = make("td", task.state, resultOf(task));
  return make("tr", "", make("th", "", link), result, make("td", "quiet", task.cost), cells);
}

// Values, with their differences from the expected one

const sameShape = (a, b) => a.length === b.length && a[0].length === b[0].length;

function picture(rows, expected) {
  const side = Math.max(rows.length, rows[0].length);
  const size = Math.max(2, Math.min(22, Math.floor(GRID_PIXELS / side)));
  const scale = side > 100 ? 1 : 2;
  const canvas = make("canvas");
  canvas.width = scale * (rows[0].length * size + 1);
  canvas.height = scale * (rows.length * size + 1);
  canvas.style.width = `${canvas.width / scale}px`;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.fillStyle = "#444";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  rows.forEach((cells, y) =>
    [...cells].forEach((colour, x) => {
      pen.globalAlpha = expected && expected[y][x] === colour ? 0.12 : 1;
      pen.fillStyle = palette[colour];
      pen.fillRect(x * size + 1, y * size + 1, size - 1, size - 1);
      if (!expected || expected[y][x] === colour) return;
      pen.strokeStyle = "#fff";
      pen.strokeRect(x * size + 0.5, y * size + 0.5, size, size);
    }),
  );
  return canvas;
}

function text(value, expected) {
  if (expected === undefined) return make("pre", "", value);
  const [ours, theirs] = [[...value], [...expected]];
  const most = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && ours[head] === theirs[head]) head++;
  while (head + tail < most && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const part = (from, to) => ours.slice(from, to).join("");
  const end = ours.length - tail;
  return make("pre", "", part(0, head), make("mark", "", part(head, end)), part(end));
}

function shown(value, caption, className, expected) {
  const isGrid = Array.isArray(value);
  const size = isGrid && ` · ${value.length}×${value[0].length}`;
  const label = caption && make("figcaption", className, caption, size);
  return make("figure", "", label, isGrid ? picture(value) : text(value, expected));
}

function answer(details, number, test, caption) {
  const [value, expected] = [details.values[number], details.values[test.expected]];
  if (test.expected === null) return shown(value, caption);
  if (number === test.expected) return shown(value, `${caption}: right`, "right");
  const figures = [shown(value, `${caption}: wrong`, "wrong", expected)];
  if (Array.isArray(value) && sameShape(value, expected)) {
    const given = value.join("");
    const count = [...expected.join("")].filter((colour, at) => colour !== given[at]).length;
    const label = make("figcaption", "", `Cells that differ: ${count}`);
    figures.push(make("figure", "", label, picture(value, expected)));
  }
  return make("div", "pair diff", figures);
}

// One task

function folded(summary, fill) {
  const element = make("details", "", make("summary", "", summary));
  element.addEventListener("toggle", () => element.append(make("div", "", fill())), { once: true });
  return element;
}

function block(title, content) {
  return content ? [make("p", "quiet small", title), make("pre", "", content)] : [];
}

function testSection(details, test) {
  const answers = (numbers, name) =>
    numbers.map((number, at) => answer(details, number, test, `${name} ${at + 1}`));
  return [
    make("h3", "", `Test ${test.index + 1}`),
    make(
      "div",
      "values",
      shown(details.values[test.input], "Input"),
      test.expected !== null && shown(details.values[test.expected], "Expected"),
      test.attempts.length ? answers(test.attempts, "Attempt") : make("p", "quiet", "No answer"),
    ),
    ...test.verdicts.map((verdict, at) =>
      folded([make("span", "", `Judge ${at + 1}`), make("span", "quiet", verdict.reasons)], () => [
        make("div", "values", answers(verdict.picks, "Pick")),
        block("Reasons", verdict.reasons),
      ]),
    ),
  ];
}

function candidateSection(details, item) {
  const mark = item.right ? "right" : "wrong";
  const facts = [
    item.asked !== null && details.tests.length > 1 && `test ${item.asked + 1}`,
    `sample ${item.sample + 1}`,
    item.repairs && `repair ${item.repairs}`,
    item.fit && `fits ${item.fit[0]} of ${item.fit[1]}`,
    item.cost,
  ];
  const summary = [
    item.right !== null && make("span", mark, mark),
    make("span", "", item.source),
    make("span", "quiet", facts.filter(Boolean).join(" · ")),
    item.error || item.rule,
  ];
  const answers = (test) =>
    test.index in item.answers
      ? answer(details, item.answers[test.index], test, `Test ${test.index + 1}`)
      : [];
  return folded(summary, () => [
    make("div", "values", details.tests.flatMap(answers)),
    details.tests.length && !Object.keys(item.answers).length && make("p", "quiet", "No answer"),
    block("Error", item.error),
    block("Hypothesis", item.hypothesis),
    block("Rule", item.rule !== item.hypothesis && item.rule),
    block("Program", item.program),
    block("Trace", item.trace),
  ]);
}

function button(label, action) {
  const element = make("button", "", label);
  element.disabled = !action;
  element.onclick = action;
  return element;
}

function openTask() {
  const [number, place] = location.hash.slice(1).split("/").map(Number);
  if (!runs[number]?.tasks[place]) return dialog.close();
  const record = byId(`details-${number}-${place}`);
  if (!record || document.readyState === "loading") return;
  const [task, details] = [runs[number].tasks[place], JSON.parse(record.textContent)];
  if (byId("run").selectedIndex !== number) {
    byId("run").selectedIndex = number;
    list();
  }
  const step = (by) => {
    const next = listed[listed.indexOf(place) + by];
    return next === undefined ? null : () => location.replace(`#${number}/${next}`);
  };
  const title = Object.assign(make("h2", "", task.id), { id: "task-id" });
  const pair = ([given, wanted]) =>
    make("div", "pair", shown(details.values[given]), "→", shown(details.values[wanted]));
  const body = make(
    "div",
    "",
    details.notes.map((note) => make("p", "caveat", note)),
    details.rule && [make("h3", "", "Rule"), make("p", "", details.rule)],
    details.program &&
      folded(`Program (${details.status})`, () => make("pre", "", details.program)),
    make("h3", "", "Examples"),
    make("div", "values", details.train.map(pair)),
    details.tests.map((test) => testSection(details, test)),
    make("h3", "", `Candidates (${details.candidates.length})`),
    details.candidates.map((item) => candidateSection(details, item)),
  );
  const buttons = [
    button("Previous", step(-1)),
    button("Next", step(1)),
    button("Close", () => dialog.close()),
  ];
  const state = make("span", task.state, `${resultOf(task)} · ${task.cost}`);
  dialog.replaceChildren(make("header", "", title, state, buttons), body);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

byId("filters").addEventListener("input", list);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
dialog.addEventListener("close", () => {
  if (!dialog.open) history.replaceState(null, "", location.href.split("#")[0]);
});
addEventListener("hashchange", openTask);
addEventListener("DOMContentLoaded", openTask);
new IntersectionObserver(([end]) => end.isIntersecting && listMore(), {
  root: byId("frame"),
  rootMargin: "600px",
}).observe(byId("end"));
list();
