// A byte map of each component: eight bytes a row, with the holes that padding leaves.
/** @import {Component, Layout} from "./answers.js" */
/** @import {Leaf} from "./fields.js" */
import { badge, element, find, keyedList, setText } from "./dom.js";
import { items, members, pathOf, rootOf, typeOf } from "./fields.js";
import { counted, formatCount } from "./format.js";
import { components, stats } from "./shared.js";

const ROW_BYTES = 8;
const MAX_OPEN_ITEMS = 16;
const MAX_SPANS = 512; // Past this many, nothing more is opened.
const MAX_CARDS = 100;
const HUES = [195, 145, 45, 265, 90, 225];

const filter = find("layout-filter", HTMLInputElement);
const count = find("layout-count", HTMLElement);

/**
 * @typedef {object} Span
 * @property {string} name
 * @property {string} type
 * @property {number} offset
 * @property {number} size
 * @property {number} holes How many of its bytes are padding.
 * @property {boolean} isHole
 */

/** @type {WeakMap<object, number>} By struct. Nested types can repeat each other very often. */
const knownHoles = new WeakMap();

/**
 * The bytes of padding in it, at any depth.
 * @param {Layout} layout
 * @param {Leaf} leaf
 * @returns {number}
 */
function holesIn(layout, leaf) {
  const type = leaf.definition;
  if (type?.kind !== "struct" || !type.size) return 0;
  const holes =
    knownHoles.get(type) ??
    members(layout, leaf).reduce(
      (left, field) => left - field.size + holesIn(layout, field),
      type.size,
    );
  knownHoles.set(type, holes);
  return (holes * leaf.size) / type.size;
}

/**
 * Every byte of the layout, field by field and hole by hole. Of a long array of structs, the first
 * item stands for the rest.
 * @param {Layout} layout
 */
function spansOf(layout) {
  /** @type {Span[]} */
  const spans = [];
  let end = 0;
  /** @param {number} next */
  function addHole(next) {
    const size = next - end;
    if (size > 0)
      spans.push({ name: "hole", type: "", offset: end, size, holes: size, isHole: true });
    end = next;
  }
  /** @param {Leaf} leaf */
  function add(leaf, name = pathOf(leaf) || "value") {
    const { offset, size } = leaf;
    spans.push({
      name,
      type: typeOf(leaf),
      offset,
      size,
      holes: holesIn(layout, leaf),
      isHole: false,
    });
  }
  /** @param {Leaf} leaf */
  function visit(leaf) {
    addHole(leaf.offset);
    const [length, ...inner] = leaf.dimensions;
    if (leaf.definition?.kind !== "struct" || spans.length >= MAX_SPANS) {
      add(leaf);
    } else if (!length) {
      members(layout, leaf)
        .sort((a, b) => a.offset - b.offset)
        .forEach(visit);
      addHole(leaf.offset + leaf.size);
    } else if (length <= MAX_OPEN_ITEMS) {
      items(leaf).forEach(visit);
    } else {
      const [first] = items(leaf, 1);
      visit(first);
      const rest = {
        offset: end,
        size: leaf.size - first.size,
        dimensions: [length - 1, ...inner],
      };
      add({ ...leaf, ...rest }, `${pathOf(leaf)}[1…${length - 1}], each like [0]`);
    }
    end = leaf.offset + leaf.size;
  }
  if (layout.size) visit(rootOf(layout));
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
    const holes = span.holes && !span.isHole ? `; ${formatCount(span.holes)} in holes` : "";
    if (bytes > ROW_BYTES)
      cell.append(element("span", { className: "note" }, ` (${counted(bytes, "byte")}${holes})`));
    cell.classList.toggle("long", bytes > ROW_BYTES);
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
  const padding = spans.reduce((sum, span) => sum + span.holes, 0);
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
