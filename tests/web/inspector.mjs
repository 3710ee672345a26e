// Uses the inspector as a person would: `node inspector.mjs PATH-OF-REHULL [TOUR...]`. Each tour has
// a host and a page of its own, and each of its steps starts where the last one ended.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Session, eventually, launchBrowser } from "./session.mjs";

const TOURS = ["panels", "numbers", "history", "data", "time"];

function toolsFor(tour, session, page) {
  let hasFailed = false;
  return {
    session,
    page,
    step: (name, body) =>
      test(`${tour}: ${name}`, { skip: hasFailed && "an earlier step failed" }, async () => {
        hasFailed = true;
        await body();
        assert.deepEqual(session.mishaps.splice(0), []);
        hasFailed = false;
      }),
    field: (key, name) =>
      page.getByRole("group", { name: key, exact: true }).getByLabel(name, { exact: true }),
    button: (name) => page.getByRole("button", { name, exact: true }),
    shows: (selector, text) => page.locator(selector, { hasText: text }).first().waitFor(),
    holds: (input, value) => eventually(async () => assert.equal(await input.inputValue(), value)),
    async enter(input, text) {
      await input.fill(text);
      await input.press("Enter");
    },
  };
}

const [program, ...asked] = process.argv.slice(2);
const browser = await launchBrowser();
try {
  for (const tour of asked.length ? asked : TOURS) {
    const { files, run } = await import(`./${tour}.mjs`);
    const session = new Session(program);
    try {
      for (const [name, text] of Object.entries(files)) session.save(name, text);
      const page = await session.start(browser);
      await run(toolsFor(tour, session, page));
      await page.close();
    } finally {
      await session.stop();
    }
  }
} finally {
  await browser.close();
}
