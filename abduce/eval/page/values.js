"use strict";
// Values as pictures or text, with their differences from the expected one.
// Data enters the page only as text nodes and canvas pixels, never as markup.
const byId = (id) => document.getElementById(id);
const { palette, runs } = JSON.parse(byId("index").textContent);

// In pixels. A grid covers about as much as a square of GRID_SIDE, whatever its shape.
const GRID_SIDE = 210;
const GRID_WIDTH = 960;
const LARGEST_CELL = 22;
const SMALLEST_CELL = 4;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const shape = (rows) => `${rows.length}×${rows[0].length}`;

// Null unless both are grids of one shape.
function cellsThatDiffer(value, expected) {
  if (!Array.isArray(value) || !expected || shape(value) !== shape(expected)) return null;
  const given = value.join("");
  return [...expected.join("")].filter((colour, at) => colour !== given[at]).length;
}

function picture(rows, expected) {
  const [height, width] = [rows.length, rows[0].length];
  const fitting = Math.min(GRID_SIDE / Math.sqrt(height * width), GRID_WIDTH / width);
  const size = Math.max(SMALLEST_CELL, Math.min(LARGEST_CELL, Math.floor(fitting)));
  const scale = Math.max(height, width) > 100 ? 1 : 2;
  const canvas = make("canvas");
  canvas.width = scale * (width * size + 1);
  canvas.height = scale * (height * size + 1);
  canvas.style.width = `${canvas.width / scale}px`;
  // A narrow screen squeezes the cells and keeps their height, and scrolls only past the smallest.
  canvas.style.height = `${canvas.height / scale}px`;
  canvas.style.minWidth = `${width * SMALLEST_CELL}px`;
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
  return make("div", "scroll", canvas);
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
  const label = make("figcaption", className, caption, isGrid && ` · ${shape(value)}`);
  return make("figure", "", label, isGrid ? picture(value) : text(value, expected));
}

// The words and the class for an answer's grade. A run's metric may give part of the credit.
function gradeOf(test, number) {
  const grade = test.grades[number];
  if (grade > 0 && grade < 1) return [`graded ${Number(grade.toPrecision(3))}`, "partly"];
  return grade ? ["right", "right"] : ["wrong", "wrong"];
}

function answer(details, number, test, caption) {
  const [value, expected] = [details.values[number], details.values[test.expected]];
  if (test.expected === null) return shown(value, caption);
  const [words, className] = gradeOf(test, number);
  if (number === test.expected) return shown(value, `${caption}: ${words}`, className);
  const figures = [shown(value, `${caption}: ${words}`, className, expected)];
  const count = cellsThatDiffer(value, expected);
  if (count !== null) {
    const label = make("figcaption", "", `Cells that differ: ${count}`);
    figures.push(make("figure", "", label, picture(value, expected)));
  }
  return make("div", "pair", figures);
}
