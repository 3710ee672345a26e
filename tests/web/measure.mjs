// What an open page costs a host with a million entities: `node measure.mjs PATH-OF-REHULL`.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Session, launchBrowser, source } from "./session.mjs";

const WINDOW_MS = 10_500; // A little more than crowd.c records.
const REPEATS = 50;

const browser = await launchBrowser();
const session = new Session(process.argv[2]);

let pid;

// Of the thread that ticks.
function processorMilliseconds() {
  return Number.parseInt(fs.readFileSync(`/proc/${pid}/schedstat`, "utf8")) / 1e6;
}

function spread(milliseconds) {
  const sorted = [...milliseconds].sort((a, b) => a - b);
  const at = (share) => sorted[Math.ceil(sorted.length * share) - 1].toFixed(1);
  return `median ${at(0.5)} ms, 99% ${at(0.99)} ms, longest ${at(1)} ms`;
}

async function measure(title) {
  session.ctl(`set clock crowd:gaps {"count": 0}`);
  const before = processorMilliseconds();
  await sleep(WINDOW_MS);
  const share = (100 * (processorMilliseconds() - before)) / WINDOW_MS;
  const { count, milliseconds } = session.ctl("get clock crowd:gaps");
  console.log(`${title}: ${share.toFixed(1)}% of a core`);
  console.log(`  from tick to tick: ${spread(milliseconds.slice(0, count))}`);
}

// In processor time, which other work on the machine hardly changes.
async function measureCommand(url, line) {
  const before = processorMilliseconds();
  for (let i = 0; i < REPEATS; i++) await (await fetch(url, { method: "POST", body: line })).text();
  console.log(`${line}: ${((processorMilliseconds() - before) / REPEATS).toFixed(2)} ms`);
}

try {
  session.save("game.c", source("crowd.c"));
  const page = await session.start(browser);
  session.ctl("expect count crowd:position 1000000");
  session.ctl("resume");
  ({ pid } = session.ctl("status"));
  await page.locator("#page-range", { hasText: "of 1,000,001" }).waitFor();
  await page.getByRole("button", { name: "Last page" }).click();
  await page.getByRole("button", { name: "Previous page" }).click();
  await page.locator("#rows button").first().click();

  const answers = [];
  page.on("requestfinished", (request) => answers.push(request.timing().responseEnd));
  await measure("page open");
  console.log(`  ${answers.length} answers: ${spread(answers)}`);

  let isScrubbing = true;
  const scrubbing = (async () => {
    for (; isScrubbing; await sleep(250)) {
      const slider = page.locator("#time-slider");
      await slider.press((await slider.inputValue()) === "0" ? "End" : "ArrowLeft");
    }
  })();
  await measure("moving along the time strip");
  isScrubbing = false;
  await scrubbing;
  const url = `${page.url()}command`;
  await page.close();
  await measure("page closed");

  session.ctl("pause");
  await measureCommand(url, "sample 2000 crowd:position.x crowd:position.y");
  await measureCommand(url, "page 999000 10");
  await measureCommand(url, "stats");
} finally {
  await browser.close();
  await session.stop();
}
