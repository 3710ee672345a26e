// The strip of checkpoints and events. Moving along it only changes what the page shows; the
// buttons below it change the host.
/** @import {Checkpoint, HistoryEvent} from "./answers.js" */
import { element, find, keyedList, setText } from "./dom.js";
import { formatAge, formatCount } from "./format.js";
import { nameOf, toneOf } from "./events.js";
import { reveal } from "./history.js";
import { command, onPress, post } from "./host.js";
import { checkpoints, events, status, viewed } from "./shared.js";

const MARKED = new Set(["load", "reload", "rollback", "unload", "rewind", "fault", "restart"]);
const AGE_LABELS = 4;

const slider = find("time-slider", HTMLInputElement);
const position = find("time-position", HTMLElement);
const error = find("time-error", HTMLElement);
const rewind = find("rewind", HTMLButtonElement);
const loop = find("loop", HTMLButtonElement);
const endLoop = find("end-loop", HTMLButtonElement);

/**
 * Where the slider can rest, besides the present. They are evenly spaced. Checkpoints thin out with
 * age, so the recent past gets the most room.
 * @type {Checkpoint[]}
 */
let stops = [];
let isDragging = false;

/**
 * @param {HTMLElement} node
 * @param {number} place In stops.
 */
function put(node, place) {
  node.style.left = `${(100 * place) / Math.max(stops.length, 1)}%`;
}

/** @param {HistoryEvent} event */
function stopBefore(event) {
  const own = stops.findIndex((stop) => stop.id === event.checkpoint);
  return own >= 0 ? own : stops.filter((stop) => stop.time <= event.time).length - 1;
}

/** @param {Checkpoint} checkpoint */
function ageOf(checkpoint) {
  return formatAge(Date.now() / 1000 - checkpoint.time);
}

const showStops = keyedList(
  find("time-stops", HTMLElement),
  (/** @type {Checkpoint} */ stop) => stop.id,
  () => {
    const node = element("span");
    return {
      node,
      update(stop) {
        node.className = stop.name ? "named" : "";
        put(node, stops.indexOf(stop));
      },
    };
  },
);

const showAges = keyedList(
  find("time-ages", HTMLElement),
  (/** @type {number} */ place) => place,
  (place) => {
    const node = element("span");
    return {
      node,
      update() {
        setText(node, stops[place] ? ageOf(stops[place]) : "now");
        put(node, place);
      },
    };
  },
);

/** @typedef {{event: HistoryEvent, place: number}} Mark */

const showMarks = keyedList(
  find("time-marks", HTMLElement),
  (/** @type {Mark} */ { event }) => `${event.id} ${event.time}`,
  ({ event }) => {
    const title = `${nameOf(event)} ${event.plugins.join(", ")} at tick ${formatCount(event.tick)}`;
    // The history has the same events for the keyboard.
    const node = element("button", { title, ariaLabel: title, tabIndex: -1 });
    node.className = `${event.kind} ${toneOf(event)}`;
    node.addEventListener("click", () => {
      viewed.set(stops[stopBefore(event)] ?? null);
      reveal(event);
    });
    return { node, update: ({ place }) => put(node, place) };
  },
);

/** Events between the same two stops share the room there. */
function marks() {
  const all = events.value
    .filter((event) => MARKED.has(event.kind))
    .reverse()
    .map((event) => ({ event, place: stopBefore(event) }))
    .filter(({ place }) => place >= 0);
  return all.map((mark) => {
    const neighbours = all.filter((other) => other.place === mark.place);
    return {
      ...mark,
      place: mark.place + (neighbours.indexOf(mark) + 1) / (neighbours.length + 1),
    };
  });
}

/** @param {Checkpoint} checkpoint */
function isKept(checkpoint) {
  return checkpoints.value.some(({ id }) => id === checkpoint.id);
}

/**
 * Whether its tick's number still means it: after a rewind or a crash, the numbers are used again.
 * @param {Checkpoint} checkpoint
 */
function leadsToNow(checkpoint) {
  return !events.value.some(
    ({ kind, time }) => (kind === "rewind" || kind === "restart") && time >= checkpoint.time,
  );
}

function describe() {
  const stop = viewed.value;
  if (!stop)
    return stops.length ? "Live. Drag the strip to look back." : "No checkpoint has been taken.";
  const name = stop.name ? ` “${stop.name}”` : "";
  return `Checkpoint ${stop.id}${name} · tick ${formatCount(stop.tick)} · ${ageOf(stop)}`;
}

function showButtons() {
  const stop = viewed.value;
  const looped = status.value?.loop;
  rewind.hidden = !stop || !(isKept(stop) || leadsToNow(stop));
  loop.hidden = !stop || !leadsToNow(stop) || stop.tick >= (status.value?.tick ?? 0) || !!looped;
  endLoop.hidden = !looped;
  if (looped)
    setText(endLoop, `End the loop of ticks ${formatCount(looped.from)}–${formatCount(looped.to)}`);
}

function show() {
  const stop = viewed.value;
  // The stops must not move under the pointer. The host keeps the viewed one open even if it has
  // been thinned out since.
  if (!isDragging)
    stops = [...checkpoints.value, ...(stop && !isKept(stop) ? [stop] : [])].sort(
      (a, b) => a.id - b.id,
    );
  slider.max = String(stops.length);
  slider.value = String(stop ? stops.findIndex(({ id }) => id === stop.id) : stops.length);
  slider.ariaValueText = stop ? `checkpoint ${stop.id}, tick ${stop.tick}` : "live";
  setText(position, describe());
  setText(find("past-tick", HTMLElement), stop ? formatCount(stop.tick) : "");
  document.body.classList.toggle("past", stop !== null);
  showStops(stops);
  const labelled = Array.from({ length: AGE_LABELS }, (_, at) =>
    Math.round((at * stops.length) / (AGE_LABELS - 1)),
  );
  showAges([...new Set(labelled)]);
  showMarks(marks());
  showButtons();
}

checkpoints.listen(show);
events.listen(show);
viewed.listen(show);
status.listen(showButtons);

slider.addEventListener("input", () => viewed.set(stops[slider.valueAsNumber] ?? null));
slider.addEventListener("pointerdown", () => (isDragging = true));
for (const type of ["pointerup", "pointercancel"])
  addEventListener(type, () => (isDragging = false));

// The button that was pressed is about to go, and must not take the focus with it.
function goLive() {
  viewed.set(null);
  slider.focus({ preventScroll: true });
}

slider.addEventListener("keydown", ({ key }) => key === "Escape" && goLive());
find("go-live", HTMLButtonElement).addEventListener("click", goLive);

onPress(rewind, error, async () => {
  const stop = /** @type {Checkpoint} */ (viewed.value);
  await command(isKept(stop) ? `rewind checkpoint ${stop.id}` : `rewind tick ${stop.tick}`);
  goLive();
});

onPress(loop, error, async () => {
  await command(`loop ${viewed.value?.tick}`);
  goLive();
});

onPress(endLoop, error, async () => {
  await command("loop off");
  goLive();
});

onPress(find("download", HTMLButtonElement), error, async () => {
  const href = URL.createObjectURL(await post("recording", ""));
  element("a", { href, download: `tick-${status.value?.tick}.replay` }).click();
  URL.revokeObjectURL(href);
});
