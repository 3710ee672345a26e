// Building and updating the page. Strings only ever become text nodes, never markup.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {string} [tone]
 */
export function badge(text, tone = "") {
  return element("span", { className: `badge ${tone}` }, text);
}

/**
 * Leaves equal text alone, so that a selection in it lasts and a screen reader does not repeat it.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @template T
 * @typedef {{node: Element, update?: (item: T) => void}} Row
 */

/**
 * Gives a function that makes the parent's children show a list. An item keeps its nodes for as
 * long as it keeps its key, and with them the focus and whatever was typed.
 * @template T
 * @param {Element} parent
 * @param {(item: T) => unknown} keyOf
 * @param {(item: T) => Row<T>} create
 * @returns {(items: T[]) => void}
 */
export function keyedList(parent, keyOf, create) {
  /** @type {Map<unknown, Row<T>>} */
  let rows = new Map();
  return (items) => {
    const old = rows;
    rows = new Map();
    for (const item of items) {
      const key = keyOf(item);
      const row = old.get(key) ?? create(item);
      old.delete(key);
      rows.set(key, row);
      row.update?.(item);
    }
    for (const row of old.values()) row.node.remove();
    let next = parent.firstElementChild;
    for (const { node } of rows.values()) {
      if (node === next) next = next.nextElementSibling;
      else parent.insertBefore(node, next);
    }
  };
}

/**
 * Gives a function that sets the choices, each a value and its label.
 * @param {HTMLSelectElement | HTMLDataListElement} parent
 * @returns {(choices: [string, string][]) => void}
 */
export function optionList(parent) {
  return keyedList(
    parent,
    ([value]) => value,
    ([value]) => {
      const node = element("option", { value });
      return { node, update: ([, label]) => setText(node, label) };
    },
  );
}

/**
 * @param {string} id
 * @param {() => void} handle
 */
export function onSubmit(id, handle) {
  find(id, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}
