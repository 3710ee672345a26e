// Makes an entity, empty or from a prefab, and chooses it.
import { find, onSubmit, optionList } from "./dom.js";
import { attempt, command, poll, refresh, word } from "./host.js";
import { chosen, commandInWorld, events } from "./shared.js";

const prefab = find("prefab", HTMLSelectElement);
const name = find("spawn-name", HTMLInputElement);
const error = find("spawn-error", HTMLElement);
const showPrefabs = optionList(prefab);

let eventSeen = -1;

// Prefabs change only with an event in the history: a load, a rewind or an edit of their file.
const refreshPrefabs = poll(2000, async () => {
  const latest = events.value[0]?.id ?? 0;
  if (latest === eventSeen) return;
  /** @type {{name: string}[]} */
  const prefabs = await command("prefabs");
  /** @type {[string, string][]} */
  const choices = prefabs.map((one) => [one.name, one.name]);
  showPrefabs([["", "no prefab"], ...choices]);
  eventSeen = latest;
});
events.listen(refreshPrefabs);

onSubmit("spawn-form", () =>
  attempt(error, async () => {
    const verb = prefab.value ? `instantiate ${word(prefab.value)}` : "spawn";
    chosen.set(await commandInWorld(name.value ? `${verb} ${word(name.value)}` : verb));
    name.value = "";
    refresh();
  }),
);
