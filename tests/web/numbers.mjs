// That what the page shows of values, layouts and timings is true, and whole.
import assert from "node:assert/strict";
import { eventually, source } from "./session.mjs";

export const files = { "game.c": source("numbers.c") };

export async function run({ session, page, step, field, button, shows, holds, enter }) {
  const choose = (entity) => enter(page.locator("#find"), entity);
  const centreOfRing = () =>
    page.locator("#map .chosen").evaluate((ring) => [ring.cx, ring.cy].map((c) => c.baseVal.value));

  await step("draws a grid without stripes", async () => {
    await shows("#map-count", "of 40,000 points");
    const dots = [...(await page.locator(".points").getAttribute("d")).matchAll(/M(\S+) /g)];
    assert.ok(new Set(dots.map(([, x]) => x)).size > 190);
  });

  await step("rings an entity that is found by name, in the sample or not", async () => {
    session.ctl(`spawn stray {"game:position": {"x": 10, "y": 100}, "tag:near": {}}`);
    await choose("stray");
    const [left, height] = await centreOfRing();
    session.ctl(`set stray game:position {"x": 190}`);
    await eventually(async () => assert.ok((await centreOfRing())[0] > left + 100));
    assert.equal((await centreOfRing())[1], height);
  });

  await step("tells the labels of close values apart, and shows each whole", async () => {
    session.ctl(`set stray game:position {"x": 123456789.001, "y": 1.0000001}`);
    session.ctl(`spawn {"game:position": {"x": 123456789.002, "y": 1.0000002}, "tag:near": {}}`);
    await enter(page.locator("#query"), "tag:near");
    await shows("#map-count", /^2 points$/);
    await shows("#map-plot text", /^123456789\.001/);
    const plot = await page.locator("#map-plot").boundingBox();
    const labels = await page
      .locator("#map-plot text")
      .evaluateAll((all) =>
        all.map((one) => [one.textContent, one.getBoundingClientRect().toJSON()]),
      );
    assert.ok(labels.length >= 4);
    assert.equal(new Set(labels.map(([text]) => text)).size, labels.length);
    for (const [text, { left, right }] of labels)
      assert.ok(left >= plot.x && right <= plot.x + plot.width, text);
  });

  await step("shows no rows for a query that is refused", async () => {
    await shows("#page-range", "1–2 of 2");
    await enter(page.locator("#query"), "game:nothing");
    await shows("#query-error", "game:nothing");
    assert.equal(await page.locator("#rows tr").count(), 0);
    assert.equal(await page.locator("#page-range").textContent(), "");
    await enter(page.locator("#query"), "tag:near");
  });

  await step("shows all of a long number, and never covers the focused field", async () => {
    const real = "-1.2345678901234568e-300";
    const wide = `{"whole": 18446744073709551615, "real": ${real}, "reals": [${Array(4).fill(real)}]}`;
    session.ctl(`set stray game:wide ${wide}`);
    session.ctl(`set stray game:few {}`);
    await holds(field("game:wide", "real"), real);
    await field("game:few", "items[5].last").waitFor();
    await enter(page.getByLabel("Console", { exact: true }), "help");
    await shows("#transcript", "list the commands");
    for (const width of [360, 1280]) {
      await page.setViewportSize({ width, height: 700 });
      const cut = await page
        .locator("#fields textarea")
        .evaluateAll((all) =>
          all
            .filter(
              (one) => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight,
            )
            .map((one) => one.value),
        );
      assert.deepEqual(cut, []);
      await page.locator("#find").focus();
      for (let presses = 0; presses < 24; presses++) {
        await page.keyboard.press("Tab");
        const covered = await page.evaluate(() => {
          const focused = document.activeElement;
          const { x, y, width: across, height } = focused.getBoundingClientRect();
          const top = document.elementFromPoint(x + across / 2, y + height / 2);
          return focused.contains(top) ? null : focused.ariaLabel;
        });
        assert.equal(covered, null);
      }
    }
    await page.getByLabel("Console", { exact: true }).press("Escape");
  });

  await step("says that an entity is gone, whether destroyed or moved", async () => {
    session.ctl("make-world cave");
    for (const ending of ["destroy %", "move % cave"]) {
      const handle = session.ctl(`spawn {"game:wide": {"whole": 7}}`);
      await choose(handle);
      await holds(field("game:wide", "whole"), "7");
      session.ctl(ending.replace("%", handle));
      await shows("#gone", `${handle} is gone`);
      assert.equal(await page.locator("#fields fieldset").count(), 0);
      assert.equal(await button("Destroy").count(), 0);
    }
  });

  await step("draws the holes of each item of an array", async () => {
    const holesOf = (key) =>
      page
        .locator(".layout", { hasText: key })
        .locator(".hole")
        .evaluateAll((cells) =>
          cells.map((cell) =>
            cell.title
              .match(/(\d+) bytes at offset (\d+)/)
              .slice(1)
              .map(Number),
          ),
        );
    const expected = [0, 12, 24, 36, 48, 60].flatMap((item) => [
      [3, item + 1],
      [2, item + 10],
    ]);
    assert.deepEqual(await holesOf("game:few"), expected);
    assert.deepEqual(await holesOf("game:many"), expected.slice(0, 2));
    await shows(".layout", /game:few.*72 bytes, 30 in holes/);
    await shows(".layout", /game:many.*items\[1…99\], each like \[0\].*1,200 bytes, 500 in holes/);
  });

  await step("finds work of every fourth tick, and a slow timer", async () => {
    session.ctl(`set delays game:delays {"system_ms": 4}`);
    session.ctl("tick 64");
    await shows("#systems tr:first-child", /game:fourth.* ms/);
    session.ctl(`set delays game:delays {"system_ms": 0, "timer_ms": 100}`);
    session.ctl("tick 6");
    await shows("#systems tr:first-child", /game:ringtimer/);
  });

  await step("shows the real rate of a host that cannot keep its own", async () => {
    await button("Resume").click();
    await shows("#clock.bad", /· [\d.]+ Hz of 60$/);
    await eventually(async () => {
      const rate = Number((await page.locator("#clock").textContent()).match(/([\d.]+) Hz/)[1]);
      assert.ok(rate > 5 && rate < 25, String(rate));
    });
  });
}
