// The time of recent ticks as a line, and of each system as a bar.
/** @import {Stats, System} from "./answers.js" */
import { element, find, keyedList, setText } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { drawAxes, shape } from "./plot.js";
import { stats } from "./shared.js";

const MAX_SYSTEMS = 100;

const chart = find("tick-plot", SVGSVGElement);
const summary = find("tick-summary", HTMLElement);

let slowest = 0;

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

/** @param {System} first */
function createRow({ name, phase }) {
  const entities = element("td", { className: "number" });
  const time = element("td", { className: "number" });
  const bar = element("div", { className: "share" });
  const title = element("td", { title: `${name}, in the phase ${phase}` }, name);
  return {
    node: element("tr", {}, title, entities, time, element("td", {}, bar)),
    /** @param {System} system */
    update(system) {
      setText(entities, formatCount(system.entities));
      setText(time, formatTime(system.time_us));
      bar.style.width = `${slowest ? (100 * system.time_us) / slowest : 0}%`;
    },
  };
}

const showSystems = keyedList(
  find("systems", HTMLElement),
  (system) => `${system.name} ${system.phase}`,
  createRow,
);

stats.listen((latest) => {
  if (!latest) return;
  const { samples, median_us: median, p95_us: p95, max_us: max } = latest.tick_time;
  const figures = `median ${formatTime(median)} · 95% ${formatTime(p95)} · max ${formatTime(max)}`;
  setText(summary, samples ? figures : "no tick has run");
  drawTicks(latest);
  const systems = [...latest.systems].sort((a, b) => b.time_us - a.time_us).slice(0, MAX_SYSTEMS);
  slowest = systems[0]?.time_us ?? 0;
  showSystems(systems);
});
