// Talking to the host. The page's own address holds the token, so a relative one carries it too.
import { find, setText } from "./dom.js";

const PATIENCE_MS = 4000;
const MAX_REST_MS = 2000;
// A poll rests this many times as long as it took, so a costly one cannot take the tick's time.
const REST_FACTOR = 4;

const STOPPED =
  "The host has gone, and this is the last that the page saw of it. To get back, start it again " +
  "with “rehull run --web” and open the address that it prints.";
const REPLACED =
  "A new host has this port, with a new token. To get back, open the address that it printed " +
  "after “the inspector is at”.";

const banner = find("banner", HTMLElement);
let isGone = false;

/** The host refused a command, or could not be reached. */
export class HostError extends Error {
  /**
   * @param {string} code The console's, or "gone".
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {string} trouble Empty if there is none. */
function showTrouble(trouble) {
  setText(banner, trouble);
  document.body.classList.toggle("stale", trouble !== "");
}

/** @param {string} trouble */
function gone(trouble) {
  isGone = true;
  showTrouble(trouble);
  // The banner is the one message. What the panels last heard, as the host went, would outlast it.
  for (const place of document.querySelectorAll("header .error, main .error")) setText(place, "");
  return new HostError("gone", "");
}

/**
 * Gives the result of a JSON answer, or any other body as a blob. Throws a HostError.
 * @param {string} route
 * @param {string} body
 * @returns {Promise<any>}
 */
export async function post(route, body) {
  let answer;
  try {
    const response = await fetch(route, { method: "POST", body });
    if (response.headers.get("Content-Type")?.startsWith("application/json"))
      answer = response.status === 403 ? null : await response.json();
    else answer = { ok: true, result: await response.blob() };
  } catch {
    throw gone(STOPPED);
  }
  if (!answer) throw gone(REPLACED);
  isGone = false;
  showTrouble("");
  if (!answer.ok) throw new HostError(answer.error.code, answer.error.message);
  return answer.result;
}

/**
 * Runs a console line, and gives its result. Throws a HostError.
 * @param {string} line
 */
export function command(line) {
  return post("command", line);
}

/**
 * Spells any text as one word of a command.
 * @param {string} text
 */
export function word(text) {
  return JSON.stringify(text);
}

/**
 * Does the work, and shows in `place` why the host refused it, or nothing if it did not.
 * @param {Element} place
 * @param {() => Promise<unknown>} work
 * @returns {Promise<boolean>} Whether it succeeded.
 */
export async function attempt(place, work) {
  try {
    await work();
    setText(place, "");
    return true;
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    setText(place, error.message);
    return false;
  }
}

/** @type {(() => void)[]} */
const wakers = [];

/** Runs every poll now, or as soon as it has ended the run that it is in. */
export function refresh() {
  for (const wake of wakers) wake();
}

document.addEventListener("visibilitychange", refresh);

/**
 * Has a click on the button do the work, one at a time, and then shows what it changed.
 * @param {HTMLButtonElement} button
 * @param {Element} place For the reason, if the host refuses.
 * @param {() => Promise<unknown>} work
 */
export function onPress(button, place, work) {
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await attempt(place, work).finally(() => (button.ariaBusy = null));
    refresh();
  });
  return button;
}

/**
 * Repeats the work while the page is visible. Runs never overlap.
 * @param {number} interval The least time between runs, in milliseconds.
 * @param {() => Promise<unknown>} work
 * @returns {() => void} Asks for a run now.
 */
export function poll(interval, work) {
  let timer = 0;
  let isRunning = false;
  let isWanted = false;

  async function run() {
    clearTimeout(timer);
    isWanted = isRunning;
    if (isRunning || document.hidden) return;
    isRunning = true;
    const start = performance.now();
    const impatience = setTimeout(() => {
      if (!isGone)
        showTrouble("The host is not answering. It may be busy, restarting or in a debugger.");
    }, PATIENCE_MS);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof HostError)) reportError(error);
    }
    clearTimeout(impatience);
    isRunning = false;
    const rest = isGone
      ? MAX_REST_MS
      : Math.min((performance.now() - start) * REST_FACTOR, MAX_REST_MS);
    timer = setTimeout(run, isWanted ? 0 : Math.max(interval, rest));
  }

  wakers.push(run);
  timer = setTimeout(run);
  return run;
}
