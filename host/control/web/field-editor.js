// One editable field. It follows the host's value until the user types, and then keeps the draft
// until Enter has set it or Escape has thrown it away.
/** @import {Leaf} from "./fields.js" */
import { element, optionList } from "./dom.js";
import { holdsNumbers, pathOf } from "./fields.js";
import { clipped, exact } from "./format.js";
import { HostError, attempt, refresh } from "./host.js";

const MAX_EDITABLE = 1 << 16; // Characters.
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/**
 * How a value is spelt in its input.
 * @typedef {{write: (value: unknown) => string, read: (text: string) => string}} Spelling
 */

/** @type {Spelling} */
const AS_TEXT = { write: String, read: (text) => JSON.stringify(text) };

/**
 * For numbers and entities. Digits go to the host as typed, since JavaScript would round a large
 * integer; anything else goes as a string, such as "NaN" or a name, for the host to judge.
 * @param {string} text
 */
export function spellWord(text) {
  const word = text.trim().replace(/^(-?)\.(?=\d)/, "$10.");
  return JSON_NUMBER.test(word) || word === "null" ? word : JSON.stringify(word);
}

/** @type {Spelling} */
const AS_WORD = {
  write: (value) => (typeof value === "string" ? value : exact(value)),
  read: spellWord,
};

/** @type {Spelling} */
const AS_JSON = {
  write: exact,
  read(text) {
    try {
      JSON.parse(text);
    } catch (error) {
      throw new HostError(
        "bad_value",
        `this field takes JSON: ${/** @type {Error} */ (error).message}`,
      );
    }
    return text;
  },
};

/**
 * @param {Leaf} leaf
 * @param {unknown} value
 */
function spellingOf(leaf, value) {
  // A text area would turn a carriage return into a line feed.
  const isText = !leaf.definition && (leaf.type === "char" || leaf.type === "text");
  if (isText && typeof value === "string" && !value.includes("\r")) return AS_TEXT;
  return !leaf.dimensions.length && (holdsNumbers(leaf) || leaf.type === "entity")
    ? AS_WORD
    : AS_JSON;
}

/**
 * Keeps the caret, and a selection of everything, so that a moving value can be typed over.
 * @param {HTMLTextAreaElement} input
 * @param {string} text
 */
function replaceValue(input, text) {
  if (input.value === text) return;
  const { selectionStart: start, selectionEnd: end } = input;
  const reachesEnd = end === input.value.length;
  input.value = text;
  if (document.activeElement === input)
    input.setSelectionRange(
      start === end && reachesEnd ? text.length : start,
      reachesEnd ? text.length : end,
    );
}

/**
 * @typedef {(json: () => string) => Promise<boolean>} Commit
 * @typedef {object} Control
 * @property {HTMLElement} input
 * @property {HTMLElement} node That holds the input.
 * @property {(value: unknown, isPast: boolean) => void} show
 */

/**
 * @param {Leaf} leaf
 * @param {Commit} commit
 * @param {() => void} clearError
 * @returns {Control}
 */
function createTextControl(leaf, commit, clearError) {
  const input = element("textarea", { rows: 1, autocomplete: "off", spellcheck: false });
  // The style sheet lays a hidden copy of the text under it, so that it grows to show all of it.
  const node = element("span", { className: "grows" }, input);
  let spelling = AS_JSON;
  /** @type {unknown} */
  let latest;

  /** @type {Control["show"]} */
  function show(value, isPast) {
    latest = value;
    if (isPast) input.classList.remove("draft");
    if (input.classList.contains("draft")) return;
    spelling = spellingOf(leaf, value);
    const text = spelling.write(value);
    input.readOnly = isPast || text.length > MAX_EDITABLE;
    input.title = text.length > MAX_EDITABLE ? "Too long to edit here. Use the console." : "";
    replaceValue(input, clipped(text, MAX_EDITABLE));
    node.dataset.text = input.value;
  }

  input.addEventListener("input", () => {
    input.classList.add("draft");
    node.dataset.text = input.value;
  });
  input.addEventListener("keydown", async (event) => {
    const { key, shiftKey, isComposing } = event;
    const text = input.value;
    if (isComposing || (key === "Enter" && shiftKey && spelling === AS_TEXT)) return;
    if (key === "Enter") event.preventDefault();
    if (!input.classList.contains("draft")) return;
    if (key === "Escape") {
      input.classList.remove("draft");
      clearError();
      show(latest, false);
    } else if (
      key === "Enter" &&
      (await commit(() => spelling.read(text))) &&
      input.value === text
    ) {
      input.classList.remove("draft");
    }
  });
  return { input, node, show };
}

/**
 * @param {Commit} commit
 * @returns {Control}
 */
function createCheckbox(commit) {
  const input = element("input", { type: "checkbox" });
  input.addEventListener("change", () => commit(() => String(input.checked)));
  return {
    input,
    node: input,
    show(value, isPast) {
      input.checked = value === true;
      input.disabled = isPast;
    },
  };
}

/**
 * @param {string[]} names
 * @param {Commit} commit
 * @returns {Control}
 */
function createChoice(names, commit) {
  const input = element("select");
  const showOptions = optionList(input);
  input.addEventListener("change", () => commit(() => AS_WORD.read(input.value)));
  return {
    input,
    node: input,
    show(value, isPast) {
      input.disabled = isPast;
      const text = String(value);
      if (input.value === text) return;
      showOptions((names.includes(text) ? names : [...names, text]).map((name) => [name, name]));
      input.value = text;
    },
  };
}

/**
 * @param {Leaf} leaf
 * @param {Commit} commit
 * @param {() => void} clearError
 */
function createInput(leaf, commit, clearError) {
  const constants = leaf.definition?.constants;
  if (!leaf.dimensions.length && constants)
    return createChoice(
      constants.map(({ name }) => name),
      commit,
    );
  if (!leaf.dimensions.length && leaf.type === "bool") return createCheckbox(commit);
  return createTextControl(leaf, commit, clearError);
}

/**
 * @param {Leaf} leaf
 * @param {HTMLElement} error Shows why the host refused a value.
 * @param {(json: string) => Promise<unknown>} write Sets the field.
 */
export function createControl(leaf, error, write) {
  const control = createInput(leaf, commit, clearError);
  const { input } = control;
  input.ariaLabel = pathOf(leaf) || "value";

  /** @type {Commit} */
  async function commit(json) {
    const isSet = await attempt(error, () => write(json()));
    input.ariaInvalid = String(!isSet);
    refresh();
    return isSet;
  }

  function clearError() {
    error.textContent = "";
    input.ariaInvalid = null;
  }

  return control;
}
