// The time strip, blame, and a host that restarts, dies and stops.
import assert from "node:assert/strict";
import { eventually, source } from "./session.mjs";

export const files = { "game.c": source("purse.c"), "tuning.json": "{}" };

export async function run({ session, page, step, field, button, shows, holds, enter }) {
  const slider = page.getByLabel("The time to look at");
  const x = field("game:position", "x");

  /** Drags from the right end of the strip to a named checkpoint's line. */
  async function dragTo(place) {
    const strip = await slider.boundingBox();
    const line = await page.locator("#time-stops .named").nth(place).boundingBox();
    await page.mouse.move(strip.x + strip.width - 5, strip.y + 10);
    await page.mouse.down();
    await page.mouse.move(line.x, strip.y + 10, { steps: 4 });
    await page.mouse.up();
  }

  await step("shows the map and the entity as they were, and changes nothing", async () => {
    session.ctl("tick 10");
    session.ctl("checkpoint early");
    session.ctl(`spawn imp {"game:position": {"y": 5}}`);
    session.ctl(`set wizard game:purse {"gold": 77}`);
    session.ctl("tick 10");
    session.ctl("checkpoint late");
    session.ctl("tick 10");
    const hash = session.ctl("hash");
    await enter(page.locator("#find"), "wizard");
    await holds(x, "30");
    await page.locator("#time-stops .named").nth(1).waitFor();
    await dragTo(0);
    await holds(x, "10");
    await shows("#map-count", /^1 point$/);
    await shows("#time-position", "“early” · tick 10");
    assert.equal(await x.isEditable(), false);
    assert.equal(await button("Destroy").count(), 0);
    await enter(page.locator("#find"), "imp");
    await shows("#gone", "imp was not in this world at tick 10");
    await enter(page.locator("#find"), "wizard");
    await slider.press("End");
    await holds(x, "30");
    assert.equal(session.ctl("hash"), hash);
  });

  await step("says who changed a field", async () => {
    await button("Who changed gold?").click();
    await shows(".blame li", /^tick 10 · console · 5 → 77$/);
    await button("Who changed tin?").click();
    const ofTin = page.locator(".field", { has: button("Who changed tin?") }).locator(".blame");
    await eventually(async () =>
      assert.match(await ofTin.textContent(), /^tick 0 · game:start · .*absent → 6$/),
    );
    await button("Who changed x?").click();
    await shows(".blame li", /^tick 30 · game:walk · 29 → 30$/);
  });

  await step("says who destroyed an entity", async () => {
    const handle = session.ctl(`spawn {"game:purse": {}}`);
    session.ctl(`destroy ${handle}`);
    await enter(page.locator("#find"), handle);
    await button("What happened to it?").click();
    await shows("#gone .blame li", "console · destroyed");
    await enter(page.locator("#find"), "wizard");
  });

  await step("downloads a recording that replays", async () => {
    const download = page.waitForEvent("download");
    await button("Download a recording").click();
    await (await download).saveAs(session.path("report"));
    const { stdout, stderr } = session.rehull("replay", "--json", "report");
    assert.equal(JSON.parse(stdout).ok, true, stderr);
    assert.ok(JSON.parse(stdout).ticks >= 20);
  });

  await step("loops, and rewinds", async () => {
    await dragTo(1);
    await holds(x, "20");
    await button("Loop from here").click();
    await button("End the loop of ticks 20–30").click();
    await eventually(() => assert.equal(session.ctl("status").loop, null));
    await dragTo(0);
    await holds(x, "10");
    await button("Rewind to here").click();
    await shows("#clock", "tick 10 ·");
    await shows("#time-position", "Live");
    session.ctl("expect count game:position 1");
    await page.locator("#time-marks .rewind").first().waitFor();
  });

  await step("rides through a restart and a crash", async () => {
    await field("game:purse", "tin").fill("unfinished");
    session.ctl("restart");
    await shows("#events li:first-child", "restart");
    process.kill(session.ctl("status").pid, "SIGKILL");
    await page.locator("#time-marks .restart").nth(1).waitFor();
    await enter(field("game:purse", "gold"), "123");
    await eventually(() => session.ctl(`expect wizard game:purse {"gold": 123}`));
    assert.equal(await field("game:purse", "tin").inputValue(), "unfinished");
    await eventually(async () =>
      assert.equal(await page.locator("#banner, .error").filter({ hasText: /./ }).count(), 0),
    );
  });

  await step("says once how to get back to a host that has stopped", async () => {
    const messages = () => page.locator("#banner, .error").filter({ hasText: /./ }).count();
    await session.stopHost();
    await shows("#banner", /The host has gone.*rehull run --web/);
    assert.equal(await messages(), 1);
    await session.startHost(new URL(page.url()).port);
    await shows("#banner", /^A new host has this port.*open the address/);
    assert.equal(await messages(), 1);
  });
}
