// The tick count, pause and step.
/** @import {Status} from "./answers.js" */
import { find, setText } from "./dom.js";
import { formatCount } from "./format.js";
import { attempt, command, poll, refresh } from "./host.js";

const clock = find("clock", HTMLElement);
const error = find("clock-error", HTMLElement);
const pause = find("pause", HTMLButtonElement);

let isPaused = false;

poll(250, async () => {
  /** @type {Status} */
  const status = await command("status");
  isPaused = status.paused;
  const pace = isPaused ? "paused" : status.rate ? `${status.rate} Hz` : "flat out";
  setText(clock, `tick ${formatCount(status.tick)} · ${pace}`);
  setText(pause, isPaused ? "Resume" : "Pause");
});

/** @param {string[]} lines */
async function control(...lines) {
  await attempt(error, async () => {
    for (const line of lines) await command(line);
  });
  refresh();
}

pause.addEventListener("click", () => control(isPaused ? "resume" : "pause"));
find("step", HTMLButtonElement).addEventListener("click", () => control("pause", "tick"));
