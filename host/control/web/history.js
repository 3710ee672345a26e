// Loads, refusals and faults, each with the buttons that can still undo it.
/** @import {HistoryEvent} from "./answers.js" */
/** @import {Action} from "./events.js" */
import { badge, element, find, keyedList, setText } from "./dom.js";
import { actionsOf, isOver, lossesOf, movesRewind, nameOf, toneOf } from "./events.js";
import { counted, formatCount, formatTime } from "./format.js";
import { HostError, command, onPress } from "./host.js";
import { checkpoints, events, plugins } from "./shared.js";

const FIRST_LINES = 16;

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
const latest = find("latest", HTMLElement);

/** @param {string} line */
function createLine(line) {
  const style = LINE_STYLES.find(([pattern]) => pattern.test(line));
  return element("span", style ? { className: style[1] } : {}, line);
}

/** @param {string} message */
function createMessage(message) {
  const lines = message.split("\n");
  const text = element("pre", { tabIndex: -1 }, ...lines.slice(0, FIRST_LINES).map(createLine));
  if (lines.length <= FIRST_LINES) return [text];
  const more = element("button", {}, `Show all ${counted(lines.length, "line")}`);
  more.addEventListener("click", () => {
    for (const line of lines.slice(FIRST_LINES)) text.append(createLine(line));
    text.focus({ preventScroll: true });
    more.remove();
  });
  return [text, more];
}

/** @param {HistoryEvent} event */
function createBadges(event) {
  const losses = lossesOf(event).map(
    ({ key, verdict, values }) =>
      `${key}: ${counted(values, "value")} ${verdict === "drop" ? "dropped" : "migrated with loss"}`,
  );
  return [
    badge(nameOf(event)),
    element("strong", {}, event.plugins.join(", ")),
    ...losses.map((loss) => badge(loss, "loss")),
  ];
}

/**
 * @param {Action} action
 * @param {HTMLElement} outcome
 */
async function act({ line, isFor }, outcome) {
  /** @type {HistoryEvent[]} */
  const news = isFor ? await command(`history ${isFor.id}`) : [];
  if (news.some(movesRewind))
    throw new HostError("refused", "not done: there has been a load or a rewind since");
  const result = await command(line);
  if (result?.values !== undefined)
    setText(outcome, `${counted(result.values, "value")} recovered`);
  // The button may be about to go, and must not take the focus with it.
  else list.focus();
}

/** @param {HistoryEvent} event */
function createEvent(event) {
  const facts = [
    new Date(event.time * 1000).toLocaleTimeString("en-GB"),
    `tick ${formatCount(event.tick)}`,
  ];
  if (event.pause_us !== undefined) facts.push(`paused ${formatTime(event.pause_us)}`);
  const over = badge("over", "good");
  const outcome = element("p", { className: "note", role: "status" });
  const error = element("p", { className: "error", role: "status" });
  const buttons = element("div", { className: "actions" });
  const showActions = keyedList(
    buttons,
    (/** @type {Action} */ action) => `${action.line} ${action.isFor?.id}`,
    (action) => {
      const button = element("button", { title: action.help }, action.label);
      return { node: onPress(button, error, () => act(action, outcome)) };
    },
  );
  const node = element(
    "li",
    { id: `event-${event.id}` },
    element("div", { className: "heading" }, ...createBadges(event), over),
    element("p", { className: "note" }, facts.join(" · ")),
    buttons,
    outcome,
    error,
    ...createMessage(event.message),
  );
  return {
    node,
    update(/** @type {HistoryEvent} */ now) {
      over.hidden = !isOver(now);
      node.className = over.hidden ? toneOf(now) : "over";
      showActions(actionsOf(now));
    },
  };
}

/** @param {HistoryEvent} event */
export function reveal(event) {
  const node = find(`event-${event.id}`, HTMLElement);
  list.scrollTop += node.getBoundingClientRect().top - list.getBoundingClientRect().top;
}

const showEvents = keyedList(list, (event) => `${event.id} ${event.time}`, createEvent);
const show = () => showEvents(events.value);
plugins.listen(show);
checkpoints.listen(show);

// A narrow window has the history far below, so the first view has its newest event in a line.
events.listen(([newest]) => {
  show();
  latest.className = toneOf(newest);
  const [kind, , ...losses] = createBadges(newest);
  latest.replaceChildren(kind, element("span", {}, newest.message.split("\n")[0]), ...losses);
});
