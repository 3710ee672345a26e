// A byte map of each component: eight bytes a row, with the holes that padding leaves.
/** @import {Component, Layout} from "./answers.js" */
import { badge, element, find, keyedList, setText } from "./dom.js";
import { leavesOf, pathOf, typeOf } from "./fields.js";
import { counted, formatCount } from "./format.js";
import { components, stats } from "./shared.js";

const ROW_BYTES = 8;
const MAX_OPEN_ITEMS = 4;
const MAX_CARDS = 100;
const HUES = [195, 145, 45, 265, 90, 225];

const filter = find("layout-filter", HTMLInputElement);
const count = find("layout-count", HTMLElement);

/** @typedef {{name: string, type: string, offset: number, size: number, isHole: boolean}} Span */

/**
 * Every byte of the layout, field by field and hole by hole.
 * @param {Layout} layout
 */
function spansOf(layout) {
  const leaves = leavesOf(
    layout,
    (array) => array.definition?.kind === "struct" && array.dimensions[0] <= MAX_OPEN_ITEMS,
  );
  /** @type {Span[]} */
  const spans = [];
  let end = 0;
  /** @param {number} next */
  function addHole(next) {
    if (next > end)
      spans.push({ name: "hole", type: "", offset: end, size: next - end, isHole: true });
  }
  for (const leaf of leaves.sort((a, b) => a.offset - b.offset)) {
    addHole(leaf.offset);
    spans.push({
      name: pathOf(leaf) || "value",
      type: typeOf(leaf),
      offset: leaf.offset,
      size: leaf.size,
      isHole: false,
    });
    end = leaf.offset + leaf.size;
  }
  addHole(layout.size);
  return spans;
}

/**
 * In a narrow cell, the end of a nested field's path says more than its start.
 * @param {Span} span
 * @param {number} width
 */
function labelOf({ name, isHole }, width) {
  if (isHole) return width > 1 ? name : "";
  return width <= ROW_BYTES / 2 ? name.replace(/^.*\./, ".") : name;
}

/**
 * The span's cells, with the offset before each that starts a row. Its whole rows become one.
 * @param {Span} span
 * @param {number} index
 */
function createCells(span, index) {
  const cells = [];
  const end = span.offset + span.size;
  for (let at = span.offset; at < end;) {
    const column = at % ROW_BYTES;
    const width = Math.min(ROW_BYTES - column, end - at);
    const bytes = width === ROW_BYTES ? end - at - ((end - at) % ROW_BYTES) : width;
    const label = at === span.offset ? labelOf(span, width) : "…";
    const title = `${span.name} ${span.type}: ${counted(span.size, "byte")} at offset ${span.offset}`;
    const cell = element("span", { className: span.isHole ? "run hole" : "run", title }, label);
    if (bytes > ROW_BYTES)
      cell.append(element("span", { className: "note" }, ` (${counted(bytes, "byte")})`));
    cell.style.setProperty("--bytes", String(width));
    cell.style.setProperty("--hue", String(HUES[index % HUES.length]));
    if (!column) cells.push(element("span", { className: "offset" }, String(at)));
    cells.push(cell);
    at += bytes;
  }
  return cells;
}

/** @param {Span[]} spans */
function createTable(spans) {
  const heads = ["Offset", "Field", "Type", "Bytes"].map((head) => element("th", {}, head));
  const rows = spans.map(({ offset, name, type, size }) =>
    element("tr", {}, ...[offset, name, type, size].map((cell) => element("td", {}, String(cell)))),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...heads)),
    element("tbody", {}, ...rows),
  );
}

/** @param {Component} component */
function createTitle(component) {
  const title = element("h3", {}, component.key);
  if (!component.layout.size) title.append(badge("tag"));
  if (component.orphan) title.append(badge("orphan", "warning"));
  if (component.transient) title.append(badge("transient"));
  if (component.owner_writes) title.append(badge("owner writes"));
  return title;
}

/** @param {Component} component */
function createCard(component) {
  const { layout } = component;
  const spans = spansOf(layout);
  const padding = spans.reduce((sum, span) => sum + (span.isHole ? span.size : 0), 0);
  const size = counted(layout.size, "byte") + (padding ? `, ${formatCount(padding)} in holes` : "");
  const summary = element("summary", { className: "note" });
  const facts = element(
    "p",
    { className: "note" },
    `${layout.name} · align ${layout.align} · hash ${layout.hash}`,
  );
  const details = element("details", {}, summary, facts, spans.length ? createTable(spans) : "");
  // The table says the same to a screen reader.
  const bytes = element(
    "div",
    { className: "bytes", ariaHidden: "true" },
    ...spans.flatMap(createCells),
  );
  return {
    node: element("div", { className: "layout" }, createTitle(component), bytes, details),
    update: (/** @type {Component} */ now) =>
      setText(summary, `${size} · ${counted(now.count, "value")}`),
  };
}

const showCards = keyedList(
  find("layout-cards", HTMLElement),
  ({ key, layout, orphan, transient, owner_writes }) =>
    [key, layout.hash, orphan, transient, owner_writes].join(" "),
  createCard,
);

function show() {
  const all = [...components.value.values()];
  const wanted = filter.value.trim().toLowerCase();
  const counts = new Map(stats.value?.components.map((now) => [now.key, now.count]));
  const shown = all
    .filter(({ key }) => key.toLowerCase().includes(wanted))
    .sort((a, b) => Number(!a.layout.size) - Number(!b.layout.size))
    .slice(0, MAX_CARDS)
    .map((component) => ({ ...component, count: counts.get(component.key) ?? component.count }));
  setText(
    count,
    (shown.length < all.length ? `${shown.length} of ` : "") + counted(all.length, "component"),
  );
  showCards(shown);
}

components.listen(show);
stats.listen(show);
filter.addEventListener("input", show);
