// The tick count, the rate, pause and step.
/** @import {Status} from "./answers.js" */
import { find, setText } from "./dom.js";
import { formatCount, rounded } from "./format.js";
import { command, onPress } from "./host.js";
import { status } from "./shared.js";

// A measured rate within this share of the set one is noise.
const KEEPS_UP = 0.95;

const clock = find("clock", HTMLElement);
const error = find("clock-error", HTMLElement);
const pause = find("pause", HTMLButtonElement);

/** @param {Status} now */
function isBehind({ rate, measured_rate: measured }) {
  return measured !== null && measured < rate * KEEPS_UP;
}

/** @param {Status} now */
function paceOf(now) {
  if (now.paused) return "paused";
  if (now.measured_rate === null) return "starting";
  const real = `${formatCount(Number(rounded(now.measured_rate, 3)))} Hz`;
  if (!now.rate) return `${real}, flat out`;
  return isBehind(now) ? `${real} of ${formatCount(now.rate)}` : real;
}

status.listen((now) => {
  if (!now) return;
  setText(clock, `tick ${formatCount(now.tick)} · ${paceOf(now)}`);
  clock.classList.toggle("bad", isBehind(now));
  setText(pause, now.paused ? "Resume" : "Pause");
});

onPress(pause, error, () => command(status.value?.paused ? "resume" : "pause"));
onPress(find("step", HTMLButtonElement), error, async () => {
  await command("pause");
  await command("tick");
});
