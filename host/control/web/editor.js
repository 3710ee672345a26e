// The fields of the chosen entity.
/** @import {Layout} from "./answers.js" */
/** @import {Leaf} from "./fields.js" */
import { element, find, keyedList, onSubmit, setText } from "./dom.js";
import { createFieldEditor } from "./field-editor.js";
import { leavesOf, pathOf, typeOf } from "./fields.js";
import { attempt, poll, word } from "./host.js";
import { chosen, commandInWorld, components, world } from "./shared.js";

const MAX_OPEN_ITEMS = 16;

/** @typedef {{key: string, layout: Layout, value: unknown}} Part */

const finder = find("find", HTMLInputElement);
const error = find("editor-error", HTMLElement);

/**
 * An array of structs is opened, since `{}` leaves an item as it is. No such spelling skips a
 * number, so other arrays are edited whole.
 * @param {Leaf} array
 */
function opensArray(array) {
  return array.definition?.kind === "struct" && array.dimensions[0] <= MAX_OPEN_ITEMS;
}

/**
 * The value that sets one field, and leaves the rest as they are by then.
 * @param {Leaf} leaf
 * @param {string} json
 */
function patchOf(leaf, json) {
  return leaf.path.reduceRight((/** @type {string} */ inner, step) => {
    if (typeof step === "string") return `{${word(step)}: ${inner}}`;
    return `[${(inner.startsWith("[") ? "[], " : "{}, ").repeat(step)}${inner}]`;
  }, json);
}

/**
 * Undefined if the value has no such part: for a moment after a reload, it and its layout differ.
 * @param {Leaf} leaf
 * @param {any} value
 */
function partAt(leaf, value) {
  return leaf.path.reduce((outer, step) => outer?.[step], value);
}

/** @param {Part} first */
function createComponent({ key }) {
  const entity = chosen.value;
  const fields = element("div");
  /** @type {unknown} */
  let value;
  const showFields = keyedList(
    fields,
    (/** @type {Leaf} */ leaf) =>
      JSON.stringify([pathOf(leaf), typeOf(leaf), leaf.definition?.constants]),
    (leaf) => {
      const { node, show } = createFieldEditor(leaf, (json) =>
        commandInWorld(`set ${word(entity)} ${word(key)} ${patchOf(leaf, json)}`),
      );
      return { node, update: () => show(partAt(leaf, value)) };
    },
  );
  return {
    node: element("fieldset", {}, element("legend", {}, key), fields),
    /** @param {Part} part */
    update(part) {
      value = part.value;
      showFields(
        leavesOf(part.layout, opensArray).filter((leaf) => partAt(leaf, value) !== undefined),
      );
    },
  };
}

const showParts = keyedList(find("fields", HTMLElement), (part) => part.key, createComponent);

/** @param {Record<string, unknown>} values */
function showValues(values) {
  const parts = Object.entries(values).flatMap(([key, value]) => {
    const layout = components.value.get(key)?.layout;
    return layout ? [{ key, layout, value }] : [];
  });
  showParts(parts);
}

const refreshFields = poll(200, async () => {
  const entity = chosen.value;
  if (!entity) return;
  await attempt(error, async () => {
    const values = await commandInWorld(`get ${word(entity)}`);
    if (entity === chosen.value) showValues(values);
  });
});

chosen.listen((entity) => {
  finder.value = entity;
  setText(error, "");
  showParts([]);
  refreshFields();
});
world.listen(() => chosen.set(""));
onSubmit("find-form", () => chosen.set(finder.value));
