// Each panel, used as a person would.
import assert from "node:assert/strict";
import { eventually, source } from "./session.mjs";

const SOURCE = source("game.c");
const MARKUP = `<img src=x onerror=alert(1)><b>"&amp;'`;

export const files = { "game.c": SOURCE };

export async function run({ session, page, step, field, button, shows, holds, enter }) {
  const hostHas = (key, expected) =>
    eventually(() => session.ctl(`expect wizard ${key} ${expected}`));

  await step("shows the plugins, and each layout with its holes", async () => {
    await shows("#plugin-rows tr", /game.*1\.0\.0/);
    const hero = page.locator(".layout", { hasText: "game:hero" });
    await hero.getByText("112 bytes, 13 in holes · 1 value").waitFor();
    const holes = await hero
      .locator(".hole")
      .evaluateAll((cells) => cells.map((cell) => cell.title));
    assert.match(holes[0], /7 bytes at offset 1$/);
    assert.match(holes[1], /6 bytes at offset 90$/);
  });

  await step("pages through a query, and explains a bad one", async () => {
    await shows("#page-range", "1–10 of 25");
    await button("Last page").click();
    await shows("#page-range", "21–25 of 25");
    await enter(page.getByLabel("Page", { exact: true }), "2");
    await shows("#page-range", "11–20 of 25");
    await enter(page.locator("#query"), "game:manna");
    await shows("#query-error", "game:mana");
    await enter(page.locator("#query"), "game:mana");
    await shows("#page-range", "1–1 of 1");
    await page.locator("#rows").getByRole("button", { name: "wizard" }).press("Enter");
    await holds(field("game:mana", "value"), "20");
  });

  await step("edits every kind of field, and leaves the others alone", async () => {
    session.ctl(`set wizard game:hero {"slots": [{"item": 3}]}`);
    await enter(field("game:mana", "value"), "42.5");
    await enter(field("game:hero", "score"), "18446744073709551615");
    await enter(field("game:hero", "motto"), 'say "hi" # ü');
    await enter(field("game:hero", "slots[1].amount"), "7");
    await enter(field("game:hero", "weights"), "[0.5, -2]");
    await field("game:hero", "brave").click();
    await field("game:hero", "mood").selectOption("ANGRY");
    await hostHas("game:mana", `{"value": 42.5, "max": 100}`);
    await hostHas(
      "game:hero",
      `{"score": "18446744073709551615", "motto": "say \\"hi\\" # ü", "brave": true, "mood": "ANGRY",
        "slots": [{"item": 3, "amount": 0}, {"item": 0, "amount": 7}], "weights": [0.5, -2]}`.replace(
        "\n",
        "",
      ),
    );
  });

  await step("keeps a draft through refreshes, and shows its error beside it", async () => {
    const level = field("game:hero", "level");
    await enter(level, "300");
    await shows(".field:has([aria-invalid=true]) .error", "300");
    session.ctl(`set wizard game:hero {"level": 9, "score": 5}`);
    await holds(field("game:hero", "score"), "5");
    assert.equal(await level.inputValue(), "300");
    await page.keyboard.press("Escape");
    await holds(level, "9");
    assert.equal(await page.locator("#fields [aria-invalid=true]").count(), 0);
  });

  await step("steps, resumes and pauses, and charts the ticks", async () => {
    await button("Step").click();
    await shows("#clock", "tick 1 · paused");
    await holds(field("game:position", "x"), "1");
    await button("Resume").click();
    await eventually(() => assert.ok(session.ctl("status").tick > 20));
    await button("Pause").click();
    await button("Resume").waitFor();
    assert.equal(session.ctl("status").paused, true);
    await shows("#systems tr", /game:walk.*25/);
    await eventually(async () =>
      assert.match(await page.locator(".series").getAttribute("d"), /(L[\d. ]+){20}/),
    );
  });

  await step("maps two fields, and picks the entity under the pointer", async () => {
    await enter(page.locator("#query"), "");
    await shows("#map-count", "25 points");
    await page.getByLabel("Field for y").selectOption("game:mana.value");
    await shows("#map-count", /^1 point$/);
    await enter(page.locator("#find"), "");
    const [, x, y] = (await page.locator(".points").getAttribute("d")).match(/^M(\S+) (\S+)h0$/);
    await page.locator("#map-plot").click({ position: { x: Number(x), y: Number(y) } });
    await holds(field("game:mana", "value"), "42.5");
  });

  await step("shows a compiler's error", async () => {
    session.save("game.c", SOURCE.replace("position[i].x", "position[i].depth"));
    await shows("#events li:first-child pre .bad", /game\.c:\d+:\d+: error: .*depth/);
    assert.equal(await button("Roll back").count(), 0);
  });

  await step("shows a changed layout, and rolls it back", async () => {
    await field("game:hero", "motto").fill("unfinished");
    session.save(
      "game.c",
      SOURCE.replace("(float, max, 100)", "(float, max, 100), (float, regen)"),
    );
    await shows("#events li:first-child pre .good", /\+ regen +f32 at offset 8/);
    await shows("#events li:first-child", "1 value dropped");
    await shows(".layout .run", "regen");
    await field("game:mana", "value").waitFor({ state: "detached" });

    await button("Roll back").click();
    await shows("#events li:first-child", "1 value restored");
    await holds(field("game:mana", "value"), "42.5");
    await page.locator(".layout .run", { hasText: "regen" }).waitFor({ state: "detached" });
    await button("Roll back").waitFor({ state: "hidden" });
    assert.equal(await field("game:hero", "motto").inputValue(), "unfinished");
  });

  await step("shows a fault with its line", async () => {
    session.save("game.c", SOURCE.replace("position[i].x += 1", "*(volatile int *)0 = 1"));
    await shows("#events li:first-child", "reloaded as");
    await shows("#plugin-rows", "on probation");
    await button("Step").click();
    await shows("#events li.bad", /fault.*walk.*game\.c:\d+/s);
  });

  await step("shows markup as text, in another world", async () => {
    const quoted = JSON.stringify(MARKUP);
    session.ctl(`make-world ${quoted}`);
    session.ctl(`in ${quoted} spawn ${quoted} {"game:hero": {"motto": ${quoted}}}`);
    await page.getByLabel("World").selectOption(MARKUP);
    await page.getByRole("button", { name: MARKUP }).click();
    await holds(field("game:hero", "motto"), MARKUP);
    await shows("#rows td", `motto: ${MARKUP}`);
    await enter(page.getByLabel("Console", { exact: true }), `get ${quoted}`);
    await shows("#transcript .error", "<img src=x");
    session.save("game.c", `${SOURCE}#error <b>bold</b>\n`);
    await shows("#events pre .bad", "<b>bold</b>");
    assert.equal(await page.locator("main img, footer img, b").count(), 0);
  });

  await step("has a console that completes and recalls", async () => {
    const line = page.getByLabel("Console", { exact: true });
    await button("Step").focus();
    await page.keyboard.type("/count game:po");
    await page.keyboard.press("Tab");
    await holds(line, "count game:position ");
    await page.keyboard.press("Enter");
    await shows("#transcript pre", /^25$/);
    await page.keyboard.press("ArrowUp");
    await holds(line, "count game:position ");
  });

  await step("follows the system's theme, and fits a narrow window", async () => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(async () => assert.notEqual(await background(), light));
    await page.setViewportSize({ width: 360, height: 700 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
}
