// Loads, refusals and faults, with a rollback button on each reload that can still be undone.
/** @import {HistoryEvent} from "./answers.js" */
import { badge, element, find, keyedList } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { attempt, command, poll, refresh, word } from "./host.js";
import { plugins, refreshComponents, refreshPlugins } from "./shared.js";

const MAX_EVENTS = 256;
const BUILD_CHANGES = new Set(["load", "reload", "rollback", "unload"]);

/** Every other kind is a failure. */
const TONES = new Map([
  ["load", "good"],
  ["reload", "accent"],
  ["data", "accent"],
  ["rollback", "warning"],
  ["unload", "warning"],
]);

/** @type {[RegExp, string][]} The lines of a field diff, and those of a compiler. */
const LINE_STYLES = [
  [/^\s+\+ /, "good"],
  [/^\s+- /, "bad"],
  [/^\s+~ /, "warning"],
  [/^\s+\d* \|/, "quoted"],
  [/\berror: /, "bad"],
  [/\bwarning: /, "warning"],
];

const list = find("events", HTMLElement);

/** @type {HistoryEvent[]} Newest first. */
let events = [];

/** @param {string} line */
function createLine(line) {
  const style = LINE_STYLES.find(([pattern]) => pattern.test(line));
  return element("span", style ? { className: style[1] } : {}, line);
}

/**
 * The plugin to name in a `rollback` that undoes the event, if there is one.
 * @param {HistoryEvent} event
 */
function undoneBy(event) {
  if (event.kind !== "reload") return undefined;
  return event.plugins.find(
    (name) =>
      plugins.value.some((plugin) => plugin.name === name && plugin.can_roll_back) &&
      events.find((other) => BUILD_CHANGES.has(other.kind) && other.plugins.includes(name)) ===
        event,
  );
}

/** @param {HistoryEvent} event */
function createHeading(event) {
  const facts = [
    new Date(event.time * 1000).toLocaleTimeString("en-GB"),
    `tick ${formatCount(event.tick)}`,
  ];
  if (event.pause_us !== undefined) facts.push(`paused ${formatTime(event.pause_us)}`);
  const names = element("strong", {}, event.plugins.join(", "));
  return [
    element("div", { className: "heading" }, badge(event.kind.replace("_", " ")), names),
    element("p", { className: "note" }, facts.join(" · ")),
  ];
}

/** @param {HistoryEvent} event */
function createEvent(event) {
  const error = element("p", { className: "error", role: "status" });
  const button = element("button", {}, "Roll back");
  button.addEventListener("click", async () => {
    const name = undoneBy(event);
    if (!name || button.ariaDisabled) return;
    button.ariaDisabled = "true";
    // The button is about to go, and must not take the focus with it.
    if (await attempt(error, () => command(`rollback ${word(name)}`))) list.focus();
    button.ariaDisabled = null;
    refresh();
  });
  const message = element("pre", {}, ...event.message.split("\n").map(createLine));
  return {
    node: element(
      "li",
      { className: TONES.get(event.kind) ?? "bad" },
      ...createHeading(event),
      message,
      button,
      error,
    ),
    update() {
      button.hidden = !undoneBy(event);
    },
  };
}

const show = keyedList(list, (event) => event.id, createEvent);
plugins.listen(() => show(events));

poll(300, async () => {
  /** @type {HistoryEvent[]} */
  const news = await command(`history ${events[0]?.id ?? 0}`);
  if (!news.length) return;
  events = [...news.reverse(), ...events].slice(0, MAX_EVENTS);
  show(events);
  refreshPlugins();
  refreshComponents();
});
