// Walks a layout, for the editor, the map and the byte maps.
/** @import {Field, Layout, Type} from "./answers.js" */

// Past this many, a struct or an array is no longer opened.
const MAX_LEAVES = 512;

/**
 * A part of a value that is not opened any further.
 * @typedef {object} Leaf
 * @property {(string | number)[]} path Field names and array indexes.
 * @property {string} type The name of its type, without dimensions.
 * @property {number[]} dimensions
 * @property {number} offset From the start of the component.
 * @property {number} size
 * @property {Type} [definition] Of a struct or an enum.
 */

/**
 * @param {Layout} layout
 * @param {Leaf} parent
 * @param {Field} field
 * @returns {Leaf}
 */
function member(layout, parent, field) {
  return {
    path: [...parent.path, field.name],
    type: field.type,
    dimensions: field.dimensions ?? [],
    offset: parent.offset + field.offset,
    size: field.size,
    definition: field.definition === undefined ? undefined : layout.types[field.definition],
  };
}

/**
 * @param {Leaf} array
 * @returns {Leaf[]}
 */
function items(array) {
  const [length, ...dimensions] = array.dimensions;
  const size = array.size / length;
  return Array.from({ length }, (_, index) => ({
    ...array,
    path: [...array.path, index],
    dimensions,
    offset: array.offset + index * size,
    size,
  }));
}

/**
 * A relation's values show only its target.
 * @param {Type} type
 */
function shownFields(type) {
  return type.relation ? type.fields.slice(0, 1) : type.fields;
}

/**
 * The fields of a layout in order, with nested structs opened.
 * @param {Layout} layout
 * @param {(array: Leaf) => boolean} opensArray Whether to list an array item by item.
 */
export function leavesOf(layout, opensArray) {
  /** @type {Leaf[]} */
  const leaves = [];
  /** @param {Leaf} leaf */
  function visit(leaf) {
    const hasRoom = leaves.length < MAX_LEAVES;
    if (hasRoom && leaf.dimensions.length && opensArray(leaf)) items(leaf).forEach(visit);
    else if (hasRoom && !leaf.dimensions.length && leaf.definition?.kind === "struct")
      shownFields(leaf.definition).forEach((field) => visit(member(layout, leaf, field)));
    else leaves.push(leaf);
  }
  if (layout.size)
    visit({
      path: [],
      type: layout.name,
      dimensions: [],
      offset: 0,
      size: layout.size,
      definition: layout,
    });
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
