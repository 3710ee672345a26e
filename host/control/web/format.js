// Numbers and values, for people.

const grouped = new Intl.NumberFormat("en");

/** @param {number} number */
export function formatCount(number) {
  return grouped.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} number
 * @param {number} digits How many are significant.
 */
export function rounded(number, digits) {
  return String(Number(number.toPrecision(digits)));
}

/** @param {number} microseconds */
export function formatTime(microseconds) {
  if (microseconds < 1e3) return `${rounded(microseconds, 3)} µs`;
  if (microseconds < 1e6) return `${rounded(microseconds / 1e3, 3)} ms`;
  return `${rounded(microseconds / 1e6, 3)} s`;
}

/** @param {number} seconds */
export function formatAge(seconds) {
  if (seconds < 100) return `${Math.max(0, Math.round(seconds))} s ago`;
  return seconds < 6000
    ? `${Math.round(seconds / 60)} min ago`
    : `${rounded(seconds / 3600, 2)} h ago`;
}

/** @param {{entity: string, name: string | null}} entity */
export function titleOf({ entity, name }) {
  return name === null ? entity : `${name} ${entity}`;
}

/**
 * @param {string} text
 * @param {number} most
 */
export function clipped(text, most) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/**
 * A value at a glance: without quotes around names, and with fractions rounded.
 * @param {unknown} value
 * @returns {string}
 */
export function brief(value) {
  if (typeof value === "number" && !Number.isInteger(value)) return rounded(value, 4);
  if (Array.isArray(value))
    return `[${value.slice(0, 8).map(brief).join(", ")}${value.length > 8 ? ", …" : ""}]`;
  if (typeof value !== "object" || !value) return String(value);
  const members = Object.entries(value).map(([name, member]) => `${name}: ${brief(member)}`);
  return `{${members.join(", ")}}`;
}

/**
 * As JSON.stringify, but with spaces, and a negative zero keeps its sign.
 * @param {unknown} value
 * @returns {string}
 */
export function exact(value) {
  if (Array.isArray(value)) return `[${value.map(exact).join(", ")}]`;
  if (typeof value !== "object" || !value)
    return Object.is(value, -0) ? "-0.0" : JSON.stringify(value);
  const members = Object.entries(value).map(([name, member]) => `${exact(name)}: ${exact(member)}`);
  return `{${members.join(", ")}}`;
}
