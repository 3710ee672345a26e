// A live scatter plot of two numeric fields, over an even sample of the query's matches.
/** @import {Component, Point, Sample} from "./answers.js" */
import { find, optionList, setText } from "./dom.js";
import { holdsNumbers, leavesOf, pathOf } from "./fields.js";
import { counted, formatCount, rounded } from "./format.js";
import { attempt, poll, word } from "./host.js";
import { drawAxes, shape } from "./plot.js";
import { chosen, commandInWorld, components, query, world } from "./shared.js";

const MAX_POINTS = 1000;
const MAX_OPEN_ITEMS = 64;
const PICK_RADIUS = 12; // Pixels.

const chart = find("map-plot", SVGSVGElement);
const growsDown = find("map-down", HTMLInputElement);
const count = find("map-count", HTMLElement);
const error = find("map-error", HTMLElement);
const choices = [find("map-x", HTMLSelectElement), find("map-y", HTMLSelectElement)];
const choiceLists = choices.map(optionList);

/** @typedef {{from: number, to: number}} Range */

/** @type {Point[]} */
let points = [];
/** @type {Point[]} The same, in pixels. */
let drawn = [];
/** @type {{x?: Range, y?: Range}} */
let ranges = {};

/**
 * Keeps the old range while it holds the values and they fill a fair part of it, or the grid would
 * never be still.
 * @param {Range | undefined} old
 * @param {number[]} values
 * @returns {Range}
 */
function fit(old, values) {
  if (!values.length) return old ?? { from: 0, to: 1 };
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = high / 25 - low / 25 || Math.max(1, Math.abs(low) / 25);
  const range = {
    from: Math.max(low - margin, -Number.MAX_VALUE),
    to: Math.min(high + margin, Number.MAX_VALUE),
  };
  const serves =
    old && old.from <= low && high <= old.to && range.to - range.from > (old.to - old.from) / 3;
  return serves ? old : range;
}

/** @param {number} value */
function label(value) {
  const plain = rounded(value, 6);
  return plain.length > 7 ? value.toExponential(1) : plain;
}

function draw() {
  const across = fit(
    ranges.x,
    points.map((point) => point.x),
  );
  const up = fit(
    ranges.y,
    points.map((point) => point.y),
  );
  ranges = points.length ? { x: across, y: up } : {};
  const vertical = growsDown.checked ? { from: up.to, to: up.from } : up;
  const { x, y } = drawAxes(chart, { ...across, label }, { ...vertical, label });
  drawn = points.map((point) => ({ entity: point.entity, x: x(point.x), y: y(point.y) }));
  const dots = drawn.map((point) => `M${point.x} ${point.y}h0`).join("");
  chart.append(
    shape("path", { class: "points", d: dots, "stroke-width": points.length > 600 ? 3.5 : 6 }),
  );
  const marked = drawn.find((point) => point.entity === chosen.value);
  if (marked) chart.append(shape("circle", { class: "chosen", cx: marked.x, cy: marked.y, r: 7 }));
}

const refreshMap = poll(100, async () => {
  /** @type {Sample} */
  let sample = { total: 0, points: [] };
  const [x, y] = choices.map((choice) => choice.value);
  if (x && y) {
    await attempt(error, async () => {
      sample = await commandInWorld(`sample ${MAX_POINTS} ${word(x)} ${word(y)} ${query.value}`);
    });
  }
  if (document.body.classList.contains("stale")) return;
  points = sample.points;
  const part = points.length < sample.total ? `${formatCount(points.length)} of ` : "";
  setText(count, x ? part + counted(sample.total, "point") : "no component has a numeric field");
  draw();
});

function startAfresh() {
  ranges = {};
  refreshMap();
}

/** @param {Component} component */
function numericFields({ key, layout }) {
  return leavesOf(layout, (array) => array.type !== "char" && array.dimensions[0] <= MAX_OPEN_ITEMS)
    .filter((leaf) => holdsNumbers(leaf) && !leaf.dimensions.length)
    .map((leaf) => `${key}.${pathOf(leaf)}`);
}

/**
 * A position if there is one, or else the fields that the most entities have.
 * @param {Component[]} all
 */
function likelyAxes(all) {
  const fields = [...all].sort((a, b) => b.count - a.count).flatMap(numericFields);
  const pairs = fields.filter(
    (field, at) => field.endsWith(".x") && fields[at + 1]?.endsWith(".y"),
  );
  const x = pairs.find((field) => /pos/i.test(field)) ?? pairs[0] ?? fields[0];
  return [x, fields[fields.indexOf(x) + 1] ?? x];
}

components.listen((byKey) => {
  const all = [...byKey.values()];
  const fields = all.flatMap(numericFields);
  const before = choices.map((choice) => choice.value);
  for (const show of choiceLists) show(fields.map((field) => [field, field]));
  if (before.every((field) => fields.includes(field))) return;
  likelyAxes(all).forEach((field, at) => (choices[at].value = field ?? ""));
  setText(error, "");
  startAfresh();
});

// Not `click`, which is lost if the shape under the pointer is redrawn while the button is down.
chart.addEventListener("pointerdown", ({ clientX, clientY }) => {
  const { left, top } = chart.getBoundingClientRect();
  /** @param {Point} point */
  const distance = (point) => Math.hypot(left + point.x - clientX, top + point.y - clientY);
  const [nearest] = drawn
    .filter((point) => distance(point) <= PICK_RADIUS)
    .sort((a, b) => distance(a) - distance(b));
  if (nearest) chosen.set(nearest.entity);
});

for (const choice of choices) choice.addEventListener("change", startAfresh);
query.listen(startAfresh);
world.listen(startAfresh);
growsDown.addEventListener("change", draw);
new ResizeObserver(draw).observe(chart);
