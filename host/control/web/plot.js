// The axes of a chart. It is drawn in pixels, so that text and points keep their size.

const MARGIN = { left: 40, right: 14, top: 8, bottom: 20 };
const CHARACTER_WIDTH = 7; // At most, in pixels.
const PIXELS_PER_MARK = { x: 56, y: 34 };

/**
 * @typedef {object} Axis
 * @property {number} from The value at the left or at the bottom.
 * @property {number} to
 * @property {(value: number) => string} label
 */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
export function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.textContent = text;
  return made;
}

/**
 * At most about `count` round values within the axis.
 * @param {Axis} axis
 * @param {number} count
 */
function marks({ from, to }, count) {
  const [low, high] = from < to ? [from, to] : [to, from];
  const least = high / count - low / count;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: count + 1 }, (_, index) =>
    shortest((first + index) * step, step),
  );
  // Near the limit of a double's precision, several marks are the same number.
  return [...new Set(values)].filter((value) => low <= value && value <= high);
}

/**
 * The number of the fewest digits that is the same mark: 0.3 for 0.30000000000000004.
 * @param {number} value
 * @param {number} step
 */
function shortest(value, step) {
  for (let digits = 1; digits < 17; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.abs(short - value) <= step / 4) return short;
  }
  return value;
}

/**
 * @param {Axis} axis
 * @param {number[]} values
 */
function widestLabel(axis, values) {
  return Math.max(0, ...values.map((value) => axis.label(value).length)) * CHARACTER_WIDTH;
}

/**
 * Halves everything first, so that the widest range of doubles does not overflow.
 * @param {Axis} axis
 * @param {number} start
 * @param {number} end
 * @returns {(value: number) => number}
 */
function scale({ from, to }, start, end) {
  return (value) =>
    Math.round((start + ((value / 2 - from / 2) / (to / 2 - from / 2)) * (end - start)) * 10) / 10;
}

/**
 * Replaces the chart with a grid and its labels. Gives the functions from values to pixels.
 * @param {SVGSVGElement} chart
 * @param {Axis} across
 * @param {Axis} up
 */
export function drawAxes(chart, across, up) {
  const { width, height } = chart.getBoundingClientRect();
  const rows = marks(up, Math.max(2, Math.floor(height / PIXELS_PER_MARK.y)));
  const left = Math.max(MARGIN.left, widestLabel(up, rows) + 8);
  const widest = widestLabel(
    across,
    marks(across, Math.max(2, Math.floor(width / PIXELS_PER_MARK.x))),
  );
  const right = width - Math.max(MARGIN.right, widest / 2);
  const bottom = height - MARGIN.bottom;
  const room = Math.max(PIXELS_PER_MARK.x, widest + 12);
  const columns = marks(across, Math.max(2, Math.floor((right - left) / room)));
  const x = scale(across, left, right);
  const y = scale(up, bottom, MARGIN.top);
  const lines = [
    ...columns.map((value) => `M${x(value)} ${MARGIN.top}V${bottom}`),
    ...rows.map((value) => `M${left} ${y(value)}H${right}`),
  ];
  chart.replaceChildren(
    shape("path", { class: "grid", d: lines.join("") }),
    ...columns.map((value) =>
      shape("text", { x: x(value), y: height - 4, "text-anchor": "middle" }, across.label(value)),
    ),
    ...rows.map((value) =>
      shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, up.label(value)),
    ),
  );
  return { x, y };
}
