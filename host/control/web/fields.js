// Walks a layout, for the editor, the map and the byte maps.
/** @import {Layout, Type} from "./answers.js" */

// Past this many, a struct or an array is no longer opened.
const MAX_LEAVES = 512;
const MAX_OPEN_ITEMS = 64;

/**
 * A component, or a part of one.
 * @typedef {object} Leaf
 * @property {(string | number)[]} path Field names and array indexes.
 * @property {string} type The name of its type, without dimensions.
 * @property {number[]} dimensions
 * @property {number} offset From the start of the component.
 * @property {number} size
 * @property {Type} [definition] Of a struct, an enum or a list.
 */

/**
 * @param {Layout} layout
 * @returns {Leaf}
 */
export function rootOf(layout) {
  const { name: type, size } = layout;
  return { path: [], type, dimensions: [], offset: 0, size, definition: layout };
}

/**
 * @param {Layout} layout
 * @param {Leaf} struct
 * @returns {Leaf[]}
 */
export function members(layout, struct) {
  return (struct.definition?.fields ?? []).map((field) => ({
    path: [...struct.path, field.name],
    type: field.type,
    dimensions: field.dimensions ?? [],
    offset: struct.offset + field.offset,
    size: field.size,
    definition: field.definition === undefined ? undefined : layout.types[field.definition],
  }));
}

/**
 * @param {Leaf} array
 * @returns {Leaf[]}
 */
export function items(array, count = array.dimensions[0]) {
  const [length, ...dimensions] = array.dimensions;
  const size = array.size / length;
  return Array.from({ length: count }, (_, index) => ({
    ...array,
    path: [...array.path, index],
    dimensions,
    offset: array.offset + index * size,
    size,
  }));
}

/**
 * The single values that a KEY.FIELD can name, in order. A string counts as one.
 * @param {Layout} layout
 */
export function plainFieldsOf(layout) {
  /** @type {Leaf[]} */
  const leaves = [];
  let visits = 0;
  /** @param {Leaf} leaf */
  function visit(leaf) {
    const { dimensions, definition } = leaf;
    if (visits++ >= MAX_LEAVES) return;
    if (dimensions.length > (leaf.type === "char" ? 1 : 0)) {
      if (dimensions[0] <= MAX_OPEN_ITEMS) items(leaf).forEach(visit);
    } else if (definition?.kind === "struct") {
      // A relation's other field is the host's own.
      members(layout, leaf)
        .slice(0, definition.relation ? 1 : undefined)
        .forEach(visit);
    } else if (definition?.kind !== "list") {
      leaves.push(leaf);
    }
  }
  if (layout.size) visit(rootOf(layout));
  return leaves;
}

/**
 * Such as "slots[2].count".
 * @param {Leaf} leaf
 */
export function pathOf(leaf) {
  return leaf.path
    .map((step, at) => (typeof step === "number" ? `[${step}]` : at ? `.${step}` : step))
    .join("");
}

/**
 * Such as "char[16]".
 * @param {Leaf} leaf
 */
export function typeOf(leaf) {
  return leaf.type + leaf.dimensions.map((length) => `[${length}]`).join("");
}

/**
 * Whether it holds integers or reals.
 * @param {Leaf} leaf
 */
export function holdsNumbers(leaf) {
  return !leaf.definition && /^[fiu]\d+$/.test(leaf.type);
}
