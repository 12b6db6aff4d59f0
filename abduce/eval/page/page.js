// The matrix and the open task. Both are drawn from the address alone, as in
// #run=NAME&show=FILTER&find=WORDS&task=ID, so a link, a reload and Back all give the same page.
const ROWS_AT_ONCE = 500;
const dialog = byId("task");

const resultOf = (task) =>
  task.state === "partly" ? `${task.solved} of ${task.inputs}` : task.state;

const results = runs.map((run) => {
  const finished = run.tasks.filter((task) => task.state !== "unfinished");
  return new Map(finished.map((task) => [task.question, resultOf(task)]));
});
const FILTERS = new Map(
  Object.entries({
    all: () => true,
    solved: (task) => task.state === "solved",
    missed: (task) => task.state === "missed" || task.state === "partly",
    overlooked: (task) => task.overlooked,
    misled: (task) => task.misled,
    judged: (task) => task.judged,
    unfinished: (task) => task.state === "unfinished",
    differs: (task) =>
      new Set(results.map((run) => run.get(task.question)).filter(Boolean)).size > 1,
  }),
);

// The address

function viewOf(hash) {
  const asked = new URLSearchParams(hash.slice(1));
  const offered = [...byId("show").options].map((option) => option.value);
  return {
    run: asked.get("run") ?? runs[0].name,
    show: offered.includes(asked.get("show")) ? asked.get("show") : "all",
    find: asked.get("find") ?? "",
    task: asked.get("task"),
  };
}

function addressOf({ run, show, find, task }) {
  const address = new URLSearchParams({ run });
  if (show !== "all") address.set("show", show);
  if (find) address.set("find", find);
  if (task !== null) address.set("task", task);
  return `#${address}`;
}

function change(parts) {
  history.replaceState(history.state, "", addressOf({ ...viewOf(location.hash), ...parts }));
  draw();
}

// The matrix

let listing = {};

function list(number, view) {
  const address = addressOf({ ...view, task: null });
  if (listing.address === address) return; // it keeps its place while a task is open
  const run = runs[number];
  const words = view.find.trim().toLowerCase();
  const wanted = (task) =>
    FILTERS.get(view.show)(task) && `${task.id} ${task.rule}`.toLowerCase().includes(words);
  const places = [...run.tasks.keys()].filter((place) => wanted(run.tasks[place]));
  listing = { address, run, places, view: { ...view, run: run.name } };
  byId("count").textContent = `${places.length} of ${run.tasks.length}`;
  const headers = ["Task", "Result", "Cost", ...run.sources].map((name) => make("th", "", name));
  byId("matrix").tHead.replaceChildren(make("tr", "", headers));
  byId("matrix").tBodies[0].replaceChildren();
  listMore();
}

function listMore() {
  const body = byId("matrix").tBodies[0];
  const places = listing.places.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE);
  body.append(...places.map((place) => row(listing.run.tasks[place])));
}

function result(task) {
  const recorded = ` ${task.inputs} of ${task.inputs + task.unrecorded} inputs recorded`;
  return [make("span", task.state, resultOf(task)), task.unrecorded && make("small", "", recorded)];
}

function row(task) {
  const link = make("a", "", task.id);
  link.href = addressOf({ ...listing.view, task: task.id });
  const cells = task.sources.map((counts) => {
    if (!counts) return make("td");
    const [right, tries] = counts;
    if (task.state === "unscored") return make("td", "quiet", String(tries));
    const cell = make("td", right ? "heat" : "quiet", `${right}/${tries}`);
    cell.style.setProperty("--heat", `${10 + (35 * right) / tries}%`);
    return cell;
  });
  const figures = [make("td", "", result(task)), make("td", "quiet", task.cost), cells];
  return make("tr", "", make("th", "", link), figures);
}

// The open task

let opened = {};

function openTask(number, place) {
  const record = byId(`details-${number}-${place}`);
  const task = runs[number].tasks[place];
  const neighbours = {
    previous: listing.places.findLast((other) => other < place),
    next: listing.places.find((other) => other > place),
  };
  for (const [id, other] of Object.entries(neighbours)) {
    // A button that is really disabled drops the keyboard's focus.
    byId(id).setAttribute("aria-disabled", other === undefined);
    byId(id).onclick = () => other !== undefined && change({ task: runs[number].tasks[other].id });
  }
  if (dialog.open && opened.task === task) return;
  opened = { task, place };
  byId("task-id").textContent = task.id;
  const run = runs.length > 1 && ` · ${runs[number].name}`;
  byId("task-result").replaceChildren(make("span", "", result(task), ` · ${task.cost}`, run));
  const sections = taskSections(task, JSON.parse(record.textContent));
  byId("task-body").replaceChildren(make("div", "", sections));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function draw() {
  const view = viewOf(location.hash);
  const named = runs.findIndex((run) => run.name === view.run);
  const number = Math.max(0, named);
  byId("run").selectedIndex = number;
  byId("show").value = view.show;
  if (byId("find").value !== view.find) byId("find").value = view.find;
  list(number, view);
  const place = named < 0 ? -1 : runs[number].tasks.findIndex((task) => task.id === view.task);
  byId("lost").hidden = named >= 0 && (view.task === null || place >= 0);
  byId("lost").textContent =
    named < 0
      ? `The link is to the run “${view.run}”, which this report lacks.`
      : `The link is to the task “${view.task}”, which ${view.run} lacks.`;
  if (!byId("lost").hidden) byId("lost").scrollIntoView();
  if (place < 0) {
    opened.task = null;
    dialog.close();
  } else if (document.readyState !== "loading") openTask(number, place); // records load last
}

byId("filters").addEventListener("input", () => {
  const run = runs[byId("run").selectedIndex].name;
  change({ run, show: byId("show").value, find: byId("find").value, task: null });
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("matrix").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.pushState({ openedFromList: true }, "", link.href);
  draw();
});
byId("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  const row = byId("matrix").tBodies[0].rows[listing.places.indexOf(opened.place)];
  row?.querySelector("a").focus();
  if (!opened.task) return; // the address closed it
  // Closing undoes the opening, so that no second entry for the list is left in the history.
  if (history.state?.openedFromList) history.back();
  else change({ task: null });
});
for (const event of ["hashchange", "DOMContentLoaded", "pageshow"]) addEventListener(event, draw);
new IntersectionObserver(([end]) => end.isIntersecting && listMore(), {
  root: byId("frame"),
  rootMargin: "600px",
}).observe(byId("end"));
draw();
