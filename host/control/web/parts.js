// Walks a value with its layout, for the editor, and spells the JSON that changes one part of it.
/** @import {Layout} from "./answers.js" */
/** @import {Leaf} from "./fields.js" */
import { items, members, rootOf } from "./fields.js";
import { exact } from "./format.js";

// Past this many, nothing more is opened, and what is left is edited as JSON.
const MAX_PARTS = 512;
const MAX_OPEN_ITEMS = 16;
export const LIST_PAGE = 20;

/**
 * A row of the editor.
 * @typedef {object} Part
 * @property {Leaf} leaf
 * @property {any} value
 * @property {"field" | "list" | "item"} kind An item's row heads a struct or a list within a list.
 * @property {boolean} isItem Of a list, so that it can be moved and removed.
 * @property {number} listAt The place in its path of its first index into a list, or Infinity.
 * @property {number} [first] Of a list: the first item that is shown.
 */

/**
 * An array of numbers is shorter as JSON.
 * @param {Leaf} array
 */
function opensArray({ definition, type, dimensions }) {
  const opens = definition ? !definition.constants : type === "text" || type === "entity";
  return opens && dimensions[0] <= MAX_OPEN_ITEMS;
}

/**
 * @param {Layout} layout
 * @param {Leaf} list
 * @param {number} index
 * @returns {Leaf}
 */
export function listItem(layout, list, index) {
  const { type = "", definition = -1 } = list.definition?.item ?? {};
  return { ...list, path: [...list.path, index], type, definition: layout.types[definition] };
}

/**
 * @param {Layout} layout
 * @param {unknown} whole
 * @param {(list: Leaf) => number} firstShown
 */
export function partsOf(layout, whole, firstShown) {
  /** @type {Part[]} */
  const parts = [];
  /**
   * @param {Leaf} leaf
   * @param {any} value
   * @param {number} listAt
   */
  function visit(leaf, value, listAt, isItem = false) {
    // For a moment after a reload, a value and its layout differ.
    if (value === undefined) return;
    const part = { leaf, value, listAt, isItem };
    const kind = leaf.dimensions.length ? "array" : leaf.definition?.kind;
    const hasRoom = parts.length < MAX_PARTS;
    /** @param {Leaf} inner */
    const enter = (inner) => visit(inner, value?.[inner.path[leaf.path.length]], listAt);
    if (hasRoom && kind === "array" && opensArray(leaf)) {
      items(leaf).forEach(enter);
    } else if (hasRoom && kind === "struct") {
      if (isItem) parts.push({ ...part, kind: "item" });
      members(layout, leaf).forEach(enter);
    } else if (hasRoom && kind === "list" && Array.isArray(value)) {
      const lastPage = Math.max(0, Math.ceil(value.length / LIST_PAGE) - 1) * LIST_PAGE;
      const first = Math.min(firstShown(leaf), lastPage);
      parts.push({ ...part, kind: "list", first });
      for (let at = first; at < Math.min(value.length, first + LIST_PAGE); at++)
        visit(listItem(layout, leaf, at), value[at], Math.min(listAt, leaf.path.length), true);
    } else {
      parts.push({ ...part, kind: "field" });
    }
  }
  if (layout.size) visit(rootOf(layout), whole, Infinity);
  return parts;
}

/**
 * Undefined if the value has no such part.
 * @param {Leaf["path"]} path
 * @param {any} value
 */
export function valueAt(path, value) {
  return path.reduce((outer, step) => outer?.[step], value);
}

/**
 * The JSON that sets one part of `whole`, and says as little as it can of the rest. It must repeat
 * all of a list that it enters, and the earlier items of an array unless `{}` can skip them.
 * @param {{path: Leaf["path"], listAt: number}} place
 * @param {any} whole
 * @param {string} json
 */
export function patchOf({ path, listAt }, whole, json) {
  return path.reduceRight((/** @type {string} */ inner, step, depth) => {
    const outer = valueAt(path.slice(0, depth), whole);
    const isWhole = depth >= listAt;
    if (typeof step === "string") {
      const others = Object.entries(isWhole ? outer : {}).filter(([name]) => name !== step);
      const spelt = others.map(([name, value]) => `${exact(name)}: ${exact(value)}, `);
      return `{${spelt.join("")}${exact(step)}: ${inner}}`;
    }
    const canSkip = !isWhole && typeof path[depth + 1] === "string";
    const spelt = outer
      .slice(0, isWhole ? undefined : step + 1)
      .map((/** @type {unknown} */ item) => (canSkip ? "{}" : exact(item)));
    spelt[step] = inner;
    return `[${spelt.join(", ")}]`;
  }, json);
}

/**
 * What a new item of a list starts as.
 * @param {Leaf} item
 */
export function blankOf({ type, definition }) {
  if (definition?.constants) return definition.constants[0]?.name ?? 0;
  if (definition) return definition.kind === "list" ? [] : {};
  if (type === "text" || type === "char") return "";
  if (type === "bool") return false;
  return type === "entity" ? null : 0;
}
