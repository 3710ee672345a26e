// One component of the chosen entity: a row for each field, list and item.
/** @import {Layout} from "./answers.js" */
/** @import {Part} from "./parts.js" */
import { createBlame } from "./blame.js";
import { element, keyedList, setText } from "./dom.js";
import { createControl } from "./field-editor.js";
import { pathOf, typeOf } from "./fields.js";
import { counted, exact, formatCount } from "./format.js";
import { HostError, onPress, refresh, word } from "./host.js";
import { LIST_PAGE, blankOf, listItem, partsOf, patchOf, valueAt } from "./parts.js";
import { commandInWorld, follow, viewed } from "./shared.js";

/**
 * @typedef {object} Owner The component that a row belongs to.
 * @property {string} entity
 * @property {string} key
 * @property {Layout} layout
 * @property {Map<string, number>} pages The first item that is shown of each list, by its path.
 * @property {HTMLElement} node
 */

/**
 * Sets one part. What the change has to repeat is read just before, and not taken from the page.
 * @param {Owner} owner
 * @param {{path: Part["leaf"]["path"], listAt: number}} place
 * @param {(old: any) => string} spell
 */
async function change({ entity, key }, place, spell) {
  const whole = await commandInWorld(`get ${word(entity)} ${word(key)}`);
  const old = valueAt(place.path, whole);
  if (old === undefined) throw new HostError("not_found", "it is no longer there");
  await commandInWorld(`set ${word(entity)} ${word(key)} ${patchOf(place, whole, spell(old))}`);
}

/**
 * @param {string} symbol
 * @param {string} label
 * @param {string} [className] With "edits", it is not offered in the past.
 */
function smallButton(symbol, label, className = "edits") {
  return element("button", { ariaLabel: label, title: label, className }, symbol);
}

/**
 * @param {Owner} owner
 * @param {Part} part
 * @param {HTMLElement} error
 */
function createItemButtons(owner, { leaf, listAt }, error) {
  const index = Number(leaf.path.at(-1));
  /**
   * @param {HTMLButtonElement} button
   * @param {(items: unknown[]) => unknown} edit
   */
  const editsList = (button, edit) =>
    onPress(button, error, () =>
      change(owner, { path: leaf.path.slice(0, -1), listAt }, (items) => {
        if (index >= items.length) throw new HostError("not_found", "it is no longer there");
        // The last item's row goes, and must not take the focus with it.
        if (index === items.length - 1) owner.node.focus({ preventScroll: true });
        edit(items);
        return exact(items);
      }),
    );
  const name = pathOf(leaf);
  const up = editsList(smallButton("↑", `Move ${name} up`), (items) =>
    items.splice(index - 1, 0, ...items.splice(index, 1)),
  );
  const remove = editsList(smallButton("×", `Remove ${name}`), (items) => items.splice(index, 1));
  return index ? [up, remove] : [remove];
}

/**
 * @param {Owner} owner
 * @param {Part} part
 * @param {HTMLElement} error
 */
function createListControl(owner, { leaf, listAt }, error) {
  const name = pathOf(leaf);
  const count = element("span", { className: "note count" });
  let first = 0;
  /** @param {number} step */
  function createTurn(step) {
    const label = `${step < 0 ? "Earlier" : "Later"} items of ${name}`;
    const button = smallButton(step < 0 ? "‹" : "›", label, "");
    button.addEventListener("click", () => {
      owner.pages.set(name, Math.max(0, first + step));
      refresh();
    });
    return button;
  }
  const turns = [createTurn(-LIST_PAGE), createTurn(LIST_PAGE)];
  const add = onPress(smallButton("+", `Add an item to ${name}`), error, () =>
    change(owner, { path: leaf.path, listAt }, (items) => {
      owner.pages.set(name, items.length - (items.length % LIST_PAGE));
      return exact([...items, blankOf(listItem(owner.layout, leaf, 0))]);
    }),
  );
  return {
    nodes: [count, ...turns, add],
    /** @param {Part} now */
    show({ value: { length }, first: shown = 0 }) {
      first = shown;
      const isPaged = length > LIST_PAGE;
      const last = Math.min(length, first + LIST_PAGE) - 1;
      const range = isPaged ? `${formatCount(first)}–${formatCount(last)} of ` : "";
      setText(count, range + counted(length, "item"));
      for (const turn of turns) turn.hidden = !isPaged;
    },
  };
}

/**
 * @param {Owner} owner
 * @param {Part} part
 * @param {HTMLElement} error
 */
function createFieldControl(owner, { leaf, listAt }, error) {
  const control = createControl(leaf, error, (json) =>
    change(owner, { path: leaf.path, listAt }, () => json),
  );
  let handle = "";
  const link = onPress(smallButton("→", `Follow ${pathOf(leaf)}`, ""), error, () => follow(handle));
  const isHandle = leaf.type === "entity" && !leaf.definition && !leaf.dimensions.length;
  return {
    nodes: isHandle ? [control.node, link] : [control.node],
    /** @param {Part} now */
    show({ value }) {
      control.show(value, viewed.value !== null);
      handle = String(value);
      link.hidden = value === null;
    },
  };
}

/**
 * @param {Owner} owner
 * @param {Part} part
 */
function createRow(owner, part) {
  const { leaf, kind } = part;
  const name = pathOf(leaf) || "value";
  const error = element("p", { className: "error", role: "status" });
  const create = { field: createFieldControl, list: createListControl, item: undefined }[kind];
  const control = create?.(owner, part, error);
  const blame = createBlame(`Who changed ${name}?`, owner.entity, { key: owner.key, ...leaf });
  const title = element(
    "span",
    { className: "name", title: `${name}: ${typeOf(leaf)}` },
    name,
    element("span", { className: "note" }, ` ${typeOf(leaf)}`),
  );
  const value = element(
    "div",
    { className: "value" },
    ...(control?.nodes ?? []),
    ...(part.isItem ? createItemButtons(owner, part, error) : []),
    blame.button,
  );
  return {
    node: element("div", { className: "field" }, title, value, error, blame.list),
    update: control?.show,
  };
}

/**
 * @param {string} entity
 * @param {string} key
 * @param {Layout} layout
 * @param {() => void} onRemoved
 */
export function createComponentEditor(entity, key, layout, onRemoved) {
  const rows = element("div");
  const error = element("p", { className: "error", role: "status" });
  const remove = onPress(smallButton("×", `Remove ${key}`), error, async () => {
    await commandInWorld(`remove ${word(entity)} ${word(key)}`);
    onRemoved();
  });
  const legend = element("legend", {}, key, remove);
  const node = element("fieldset", { ariaLabel: key, tabIndex: -1 }, legend, error, rows);
  /** @type {Owner} */
  const owner = { entity, key, layout, pages: new Map(), node };
  const showRows = keyedList(
    rows,
    (/** @type {Part} */ { leaf, kind, listAt }) =>
      JSON.stringify([kind, pathOf(leaf), typeOf(leaf), listAt, leaf.definition?.constants]),
    (part) => createRow(owner, part),
  );
  return {
    node,
    /** @param {{layout: Layout, value: unknown}} now */
    update(now) {
      owner.layout = now.layout;
      showRows(partsOf(now.layout, now.value, (list) => owner.pages.get(pathOf(list)) ?? 0));
    },
  };
}
