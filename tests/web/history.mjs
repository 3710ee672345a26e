// What the history says that each save did, and the ways back that it offers.
import assert from "node:assert/strict";
import { eventually, source } from "./session.mjs";

const SOURCE = source("purse.c");
const FIELDS = "(int32_t, gold), (int32_t, tin)";
const WIDER = `${FIELDS}, (int32_t, lead)`;

const modWith = (fields, version = "1.0.0") => `#include <rehull/plugin.h>
RH_PLUGIN("mod", "${version}");
RH_DEPENDS("game", "^1.0.0");
RH_COMPONENT(Purse, "game:purse", ${fields});
RH_QUERY(purses, RH_READ(Purse));
`;

export const files = { "game.c": SOURCE, "tuning.json": `{"speed": 1}` };

export async function run({ session, page, step, button, shows }) {
  const newest = (selector, text) => shows(`#events li:first-child${selector}`, text);
  const purseIs = (value) => eventually(() => session.ctl(`expect wizard game:purse ${value}`));
  const rollBacks = (count) =>
    eventually(async () => assert.equal(await button("Roll back").count(), count));

  await step("has all of a compiler's output, and marks it as over after an undo", async () => {
    const errors = Array.from(
      { length: 400 },
      (_, i) => `#error mistake ${i} ${"x".repeat(100)}\n`,
    );
    session.save("game.c", SOURCE + errors.join(""));
    await newest(".bad", "mistake 0");
    await page.getByRole("button", { name: /^Show all [\d,]+ lines$/ }).click();
    await newest(" pre .bad", "mistake 399");
    session.save("game.c", SOURCE);
    await newest(".good", "back to build");
    await shows("#events li.over", "mistake 0");
    assert.equal(await page.locator("#events li.bad").count(), 0);
  });

  await step("shows a bad data file as a failure, until it is mended", async () => {
    session.save("tuning.json", `{"sped": 2}`);
    await newest(".bad", /bad data.*sped/s);
    session.save("tuning.json", `{"speed": 2}`);
    await shows("#events li.over", "sped");
  });

  await step("shows warnings and a drop, and recovers the dropped values", async () => {
    session.save("game.c", `${SOURCE.replace(FIELDS, WIDER)}#warning take care\n`);
    await newest(".bad .loss", "game:purse: 1 value dropped");
    await shows("#events li.warning pre .warning", "take care");
    await purseIs("null");
    await button("Recover game:purse").click();
    await newest("", "1 value recovered");
    await purseIs(`{"gold": 5, "tin": 6, "lead": 0}`);
  });

  await step("offers no rollback while another plugin is bound to the new layout", async () => {
    await rollBacks(1);
    session.save("mod.c", modWith(WIDER));
    session.ctl("load mod.c");
    await newest("", "mod: loaded");
    await rollBacks(0);
    session.ctl("unload mod");
    await rollBacks(1);
  });

  await step("offers no rollback of a group that has been partly replaced", async () => {
    session.ctl("load game.c mod.c");
    await newest(":has(.actions button)", "mod: loaded");
    session.save("mod.c", modWith(WIDER, "1.0.1"));
    session.ctl("load mod.c");
    await newest(":has(.actions button)", "mod: reloaded");
    await rollBacks(1);
    session.ctl("unload mod");
    await rollBacks(0);
  });

  await step("marks a lossy migration, and a late click undoes no other load", async () => {
    const narrow = `${SOURCE.replace(FIELDS, "(int32_t, gold)").replace("{5, 6}", "{5}")}RH_MIGRATE(Purse);\n`;
    session.save("game.c", narrow);
    await newest(".bad .loss", "game:purse: 1 value migrated with loss");
    session.save("other.c", narrow.replace("+= 1", "+= 2"));
    let build;
    await page.route("**/command", (route) => {
      if (route.request().postData().startsWith("rollback") && !build) {
        session.ctl("load other.c");
        build = session.ctl("plugins")[0].build;
      }
      return route.continue();
    });
    await button("Roll back").click();
    await shows("#events .error", "nothing was rolled back");
    await page.unroute("**/command");
    assert.equal(session.ctl("plugins")[0].build, build);
    await page.locator("#events li:first-child").getByText("Roll back", { exact: true }).click();
    await newest("", "rolled back to");
  });

  await step("rewinds from a fault to before the load", async () => {
    session.ctl("tick 3");
    session.save("game.c", SOURCE.replace(FIELDS, WIDER).replace("+= 1", "+= 1000"));
    await newest(":has(.actions button)", /tick 3 .*reloaded/s);
    session.ctl("tick 100");
    session.ctl(`spawn {"game:trap": {"armed": true}}`);
    session.ctl("tick");
    await shows("#plugin-rows", "suspended");
    session.save("game.c", `${SOURCE}#error again\n`);
    await newest("", /build \w+ is still suspended/);
    await button("Rewind to before the load").click();
    await shows("#clock", "tick 3 ·");
    session.ctl(`expect wizard game:position {"x": 3}`);
    await shows("#plugin-count", /^1 running$/);
    await button("Undo").click();
    await shows("#clock", "tick 104 ·");
  });
}
