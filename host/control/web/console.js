// The console line, with history and completion.
/** @import {Completion} from "./answers.js" */
import { element, find, onSubmit } from "./dom.js";
import { clipped, exact } from "./format.js";
import { attempt, command, refresh, word } from "./host.js";

const MAX_ENTRIES = 100;
const MAX_SHOWN = 100_000; // Characters of one answer.
const LINE_WIDTH = 100;

const input = find("line", HTMLInputElement);
const transcript = find("transcript", HTMLElement);

/** @type {string[]} */
const history = [];
let recalled = 0;

/**
 * @param {string} line
 * @param {unknown} result
 */
function describe(line, result) {
  if (result === null) return /^\s*(in\s+\S+\s+)?get\s/.test(line) ? "null" : "ok";
  if (typeof result === "string") return result;
  if (/^\s*help\b/.test(line) && Array.isArray(result))
    return result.map(({ usage, help }) => `${usage.padEnd(42)} ${help}`).join("\n");
  const flat = exact(result);
  return flat.length <= LINE_WIDTH ? flat : JSON.stringify(result, null, 2);
}

/**
 * Adds the line to the transcript, and then what the work gives or why it failed.
 * @param {string} line
 * @param {() => Promise<string>} work
 */
async function record(line, work) {
  const output = element("pre", {}, "…");
  const error = element("pre", { className: "error" });
  const entry = element(
    "div",
    {},
    element("pre", { className: "typed" }, `> ${line}`),
    output,
    error,
  );
  transcript.append(entry);
  if (transcript.childElementCount > MAX_ENTRIES) transcript.firstElementChild?.remove();
  transcript.scrollTop = transcript.scrollHeight;
  if (!(await attempt(error, async () => (output.textContent = clipped(await work(), MAX_SHOWN)))))
    output.textContent = error.textContent ? "" : "no answer";
  transcript.scrollTop +=
    entry.getBoundingClientRect().top - transcript.getBoundingClientRect().top;
}

onSubmit("console-form", async () => {
  const line = input.value;
  if (!line.trim()) return;
  if (line !== history.at(-1)) history.push(line);
  recalled = history.length;
  input.value = "";
  await record(line, async () => describe(line, await command(line)));
  refresh();
});

/** @param {string[]} words */
function commonStart(words) {
  const first = [...words[0]];
  while (!words.every((other) => other.startsWith(first.join("")))) first.pop();
  return first.join("");
}

async function complete() {
  const typed = input.value;
  /** @type {Completion | null} */
  const completion = await command(`complete ${word(typed)}`).catch(() => null);
  if (!completion?.total || input.value !== typed) return;
  const { start, matches, total } = completion;
  const before = new TextDecoder().decode(new TextEncoder().encode(typed).subarray(0, start));
  const longer = before + (total === 1 ? `${matches[0]} ` : commonStart(matches));
  if (total === 1 || longer.length > typed.length) input.value = longer;
  else
    await record(
      typed,
      async () => matches.join("  ") + (total > matches.length ? `  (of ${total})` : ""),
    );
}

/** @param {number} step */
function recall(step) {
  recalled = Math.min(Math.max(recalled + step, 0), history.length);
  input.value = history[recalled] ?? "";
}

function clear() {
  if (input.value) input.value = "";
  else transcript.replaceChildren();
}

input.addEventListener("keydown", (event) => {
  // On an empty line, and with Shift, Tab still moves the focus.
  if (event.key === "Tab" && input.value && !event.shiftKey) complete();
  else if (event.key === "ArrowUp") recall(-1);
  else if (event.key === "ArrowDown") recall(1);
  else if (event.key === "Escape") clear();
  else return;
  event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("input, select, textarea");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  input.focus();
});
