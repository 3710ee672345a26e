// A live scatter plot of two numeric fields, over a fair sample of the query's matches.
/** @import {Component, Point, Sample} from "./answers.js" */
import { find, optionList, setText } from "./dom.js";
import { holdsNumbers, pathOf, plainFieldsOf } from "./fields.js";
import { counted, formatCount } from "./format.js";
import { attempt, poll, word } from "./host.js";
import { valueAt } from "./parts.js";
import { drawAxes, shape } from "./plot.js";
import { chosen, chosenValues, components, query, read, viewed, world } from "./shared.js";

const MAX_POINTS = 2000;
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
let lastPicture = "";
/** @type {Map<string, (string | number)[]>} From KEY.FIELD to its place in an entity's values. */
let paths = new Map();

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

/** The chosen entity's place, from its own values, since the sample may not have it. */
function placeOfChosen() {
  const [x, y] = choices.map((choice) => {
    const path = paths.get(choice.value);
    return path ? Number(valueAt(path, chosenValues.value)) : NaN;
  });
  if (!Number.isFinite(x) || !Number.isFinite(y)) return undefined;
  // The two answers are of different ticks, and the ring should sit on the dot.
  return points.find((point) => point.entity === chosen.value) ?? { x, y };
}

function draw() {
  const marked = placeOfChosen();
  const shown = marked ? [...points, marked] : points;
  const across = fit(
    ranges.x,
    shown.map((point) => point.x),
  );
  const up = fit(
    ranges.y,
    shown.map((point) => point.y),
  );
  ranges = shown.length ? { x: across, y: up } : {};
  const vertical = growsDown.checked ? { from: up.to, to: up.from } : up;
  const { x, y } = drawAxes(chart, { ...across, label: String }, { ...vertical, label: String });
  drawn = points.map((point) => ({ entity: point.entity, x: x(point.x), y: y(point.y) }));
  const dots = drawn.map((point) => `M${point.x} ${point.y}h0`).join("");
  chart.append(
    shape("path", { class: "points", d: dots, "stroke-width": points.length > 600 ? 3.5 : 6 }),
  );
  if (marked)
    chart.append(shape("circle", { class: "chosen", cx: x(marked.x), cy: y(marked.y), r: 7 }));
}

const refreshMap = poll(100, async () => {
  /** @type {Sample} */
  let sample = { total: 0, points: [] };
  const [x, y] = choices.map((choice) => choice.value);
  if (x && y) {
    await attempt(error, async () => {
      sample = await read(`sample ${MAX_POINTS} ${word(x)} ${word(y)} ${query.value}`);
    });
  }
  if (document.body.classList.contains("stale")) return;
  points = sample.points;
  const picture = JSON.stringify([points, placeOfChosen()]);
  const part = points.length < sample.total ? `${formatCount(points.length)} of ` : "";
  setText(count, x ? part + counted(sample.total, "point") : "no component has a numeric field");
  // A paused world is not painted ten times a second.
  if (picture !== lastPicture) draw();
  lastPicture = picture;
});

function startAfresh() {
  lastPicture = "";
  ranges = {};
  refreshMap();
}

/** @param {Component} component */
function numericFields({ key, layout }) {
  return plainFieldsOf(layout)
    .filter(holdsNumbers)
    .map((leaf) => ({ name: `${key}.${pathOf(leaf)}`, path: [key, ...leaf.path] }));
}

/**
 * A position if there is one, or else the fields that the most entities have.
 * @param {Component[]} all
 */
function likelyAxes(all) {
  const fields = [...all]
    .sort((a, b) => b.count - a.count)
    .flatMap(numericFields)
    .map(({ name }) => name);
  const pairs = fields.filter(
    (field, at) => field.endsWith(".x") && fields[at + 1]?.endsWith(".y"),
  );
  const x = pairs.find((field) => /pos/i.test(field)) ?? pairs[0] ?? fields[0];
  return [x, fields[fields.indexOf(x) + 1] ?? x];
}

components.listen((byKey) => {
  const all = [...byKey.values()];
  paths = new Map(all.flatMap(numericFields).map(({ name, path }) => [name, path]));
  const fields = [...paths.keys()];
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
viewed.listen(refreshMap);
chosenValues.listen(() => {
  if ((placeOfChosen() !== undefined) !== (chart.querySelector(".chosen") !== null)) draw();
});
growsDown.addEventListener("change", draw);
new ResizeObserver(draw).observe(chart);
