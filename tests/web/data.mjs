// Texts, lists, handles, relations, and making and ending entities.
import assert from "node:assert/strict";
import { eventually, source } from "./session.mjs";

export const files = {
  "game.c": source("town.c"),
  "prefabs.json": `{"guard": {"game:npc": {"name": "Guard"}, "game:position": {"x": 9}}}`,
};

export async function run({ session, page, step, field, button, shows, holds, enter }) {
  const npcHas = (name, value) =>
    eventually(() => assert.deepEqual(session.ctl("get odo game:npc")[name], value));
  const npc = (name) => field("game:npc", name);

  await step("spawns, and adds and removes components", async () => {
    await enter(page.getByLabel("Name of the new entity"), "odo");
    await shows("#entity-title", /^odo @/);
    await enter(page.getByLabel("Component to add"), "game:npcs");
    await shows("#entity-error", "game:npc");
    for (const key of ["game:npc", "game:position", "tag:shy"]) {
      await enter(page.getByLabel("Component to add"), key);
      await button(`Remove ${key}`).waitFor();
    }
    await button("Remove tag:shy").click();
    await eventually(() =>
      assert.deepEqual(Object.keys(session.ctl("get odo")), ["game:npc", "game:position"]),
    );
  });

  await step("edits a text of several lines, and lists item by item", async () => {
    await npc("name").fill("Odo");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("/ü");
    await page.keyboard.press("Enter");
    await npcHas("name", "Odo\n/ü");

    session.ctl(
      `set odo game:npc {"path": [{"x": 1, "y": 2}], "scores": [18446744073709551615, 2]}`,
    );
    await button("Add an item to path").click();
    await enter(npc("path[1].y"), "4");
    await npcHas("path", [
      { x: 1, y: 2 },
      { x: 0, y: 4 },
    ]);
    await button("Move path[1] up").click();
    await holds(npc("path[0].y"), "4");
    await button("Remove path[0]").click();
    await npcHas("path", [{ x: 1, y: 2 }]);
    await enter(npc("scores[1]"), "9007199254740993");
    await npcHas("scores", ["18446744073709551615", "9007199254740993"]);

    const words = Array.from({ length: 45 }, (_, i) => `word ${i}`);
    session.ctl(`set odo game:npc {"words": ${JSON.stringify(words)}}`);
    await button("Later items of words").click();
    await enter(npc("words[21]"), '"quoted"');
    words[21] = '"quoted"';
    await npcHas("words", words);
    await npcHas("name", "Odo\n/ü");
  });

  await step("follows a handle to another world, and walks a tree", async () => {
    session.ctl("make-world inn");
    for (const [name, target] of [["cellar"], ["barrel", "cellar"], ["ale", "barrel"]])
      session.ctl(
        `in inn spawn ${name} ${target ? `{"game:inside": {"target": "${target}"}}` : ""}`,
      );
    const cellar = session.ctl("in inn links cellar").entity;
    await enter(npc("rival"), cellar);
    await button("Follow rival").click();
    await shows("#entity-title", `cellar ${cellar}`);
    await holds(page.getByLabel("World"), "inn");
    await page.getByRole("button", { name: /^Sources of barrel/ }).click();
    await page.locator("#tree").getByRole("button", { name: /^ale/ }).click();
    await shows("#tree", /cellar.*barrel.*ale/);
    await button("Follow target").click();
    await shows("#entity-title", /^barrel/);
    assert.equal(await field("game:inside", "order").count(), 0);
    await button("Destroy").click();
    await shows("#gone", "is gone");
    session.ctl("in inn expect result 1 count");
  });

  await step("spawns from a prefab, and filters by a field's value", async () => {
    await page.getByLabel("World").selectOption("main");
    await page.getByLabel("Prefab").selectOption("game:guard");
    await button("Spawn").click();
    await holds(npc("name"), "Guard");
    await shows("#page-range", "of 2");
    await page.getByLabel("Field to filter by").selectOption("game:position.x");
    await page.getByLabel("Comparison").selectOption(">");
    await enter(page.getByLabel("Value to filter by"), "5");
    await shows("#page-range", "of 1");
    await shows("#rows", "Guard");
    await page.getByLabel("Field to filter by").selectOption("game:npc.name");
    await page.getByLabel("Comparison").selectOption("=");
    await enter(page.getByLabel("Value to filter by"), "Odo");
    await shows("#page-range", "none match");
  });

  await step("switches a system off, and on", async () => {
    for (const [state, x] of [
      ["off", 0],
      ["running", 1],
    ]) {
      await page.getByLabel("Run game:walk").click();
      await eventually(() => assert.equal(session.ctl("stats").systems[0].state, state));
      session.ctl("tick");
      session.ctl(`expect odo game:position {"x": ${x}}`);
    }
  });
}
