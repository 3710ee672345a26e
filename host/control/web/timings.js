// The time of recent ticks as a line, and of each callback as a bar.
/** @import {Callback, Stats} from "./answers.js" */
import { element, find, keyedList, setText } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { attempt, command, refresh, word } from "./host.js";
import { drawAxes, shape } from "./plot.js";
import { stats } from "./shared.js";

const MAX_ROWS = 100;

const chart = find("tick-plot", SVGSVGElement);
const summary = find("tick-summary", HTMLElement);
const table = find("systems", HTMLElement);
const error = find("timings-error", HTMLElement);

let slowest = 0;
/** @type {string[]} */
let order = [];

/** @param {Stats} latest */
function drawTicks({ tick, tick_time: { series_us: series } }) {
  const first = tick - series.length + 1;
  const { x, y } = drawAxes(
    chart,
    { from: first, to: Math.max(tick, first + 10), label: formatCount },
    { from: 0, to: Math.max(1, ...series) * 1.1, label: formatTime },
  );
  if (!series.length) return;
  const line = `M${series.map((time, at) => `${x(first + at)} ${y(time)}`).join("L")}`;
  chart.append(
    shape("path", { class: "area", d: `${line}V${y(0)}H${x(first)}Z` }),
    shape("path", { class: "series", d: line }),
  );
}

/** @param {string} name */
function createSwitch(name) {
  const input = element("input", { type: "checkbox", ariaLabel: `Run ${name}` });
  input.addEventListener("change", async () => {
    await attempt(error, () => command(`switch-${input.checked ? "on" : "off"} ${word(name)}`));
    refresh();
  });
  return input;
}

/** @param {Callback} callback */
function noteOf({ kind, state, replaced_by: replacement }) {
  if (replacement) return `replaced by ${replacement}`;
  if (kind !== "system") return kind;
  return state === "running" ? "" : (state ?? "");
}

/** @param {Callback} first */
function createRow({ name, kind, phase }) {
  const onOff = kind === "system" ? createSwitch(name) : undefined;
  const note = element("span", { className: "note" });
  const [entities, time, longest] = [0, 1, 2].map(() => element("td", { className: "number" }));
  const title = element("td", { className: "share" }, name, note);
  return {
    node: element("tr", {}, element("td", {}, onOff ?? ""), title, entities, time, longest),
    /** @param {Callback} callback */
    update(callback) {
      if (onOff) onOff.checked = callback.state !== "off";
      setText(note, noteOf(callback));
      title.title = [name, noteOf(callback), phase && `in the phase ${phase}`]
        .filter(Boolean)
        .join(", ");
      setText(entities, callback.entities === undefined ? "" : formatCount(callback.entities));
      setText(time, formatTime(callback.time_us));
      setText(longest, formatTime(callback.max_us));
      title.style.setProperty("--share", `${slowest ? (100 * callback.time_us) / slowest : 0}%`);
    },
  };
}

/** @param {Callback} callback */
function keyOf({ name, kind, phase }) {
  return `${name} ${kind} ${phase}`;
}

const showRows = keyedList(table, keyOf, createRow);

stats.listen((latest) => {
  if (!latest) return;
  const { samples, median_us: median, p95_us: p95, max_us: max } = latest.tick_time;
  const figures = `median ${formatTime(median)} · 95% ${formatTime(p95)} · max ${formatTime(max)}`;
  setText(summary, samples ? figures : "no tick has run");
  drawTicks(latest);
  const all = [...latest.systems, ...latest.callbacks].sort((a, b) => b.time_us - a.time_us);
  slowest = all[0]?.time_us ?? 0;
  // A system that is off takes no time, and must stay within reach.
  const rows = all.filter(({ state }, at) => at < MAX_ROWS || state === "off");
  // Rows must not change places under the pointer, or away from the focus.
  if (table.matches(":hover, :has(:focus-visible)"))
    rows.sort((a, b) => order.indexOf(keyOf(a)) - order.indexOf(keyOf(b)));
  order = rows.map(keyOf);
  showRows(rows);
});
