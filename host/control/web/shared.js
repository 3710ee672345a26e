// What more than one panel needs: the user's choices, and the latest that the host has said.
/** @import {Checkpoint, Component, HistoryEvent, Plugin, Stats, Status} from "./answers.js" */
import { command, poll, word } from "./host.js";

const MAX_EVENTS = 256;

/** @template T */
class Shared {
  /** @type {((value: T) => void)[]} */
  #listeners = [];

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** @param {(value: T) => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }
}

export const world = new Shared("main");
export const query = new Shared("");
/** The handle or name of the entity whose fields are shown, or empty. */
export const chosen = new Shared("");
/** Its components by key. Null while there is no such entity. */
export const chosenValues = new Shared(/** @type {Record<string, unknown> | null} */ (null));
/** The checkpoint that the map and the entities are shown from. Null for the live world. */
export const viewed = new Shared(/** @type {Checkpoint | null} */ (null));

export const status = new Shared(/** @type {Status | null} */ (null));
export const plugins = new Shared(/** @type {Plugin[]} */ ([]));
export const components = new Shared(/** @type {Map<string, Component>} */ (new Map()));
export const stats = new Shared(/** @type {Stats | null} */ (null));
/** Oldest first. */
export const checkpoints = new Shared(/** @type {Checkpoint[]} */ ([]));
/** Newest first. */
export const events = new Shared(/** @type {HistoryEvent[]} */ ([]));

/**
 * Runs a line in the chosen world, as it is now.
 * @param {string} line
 */
export function commandInWorld(line) {
  return command(`in ${word(world.value)} ${line}`);
}

/**
 * Runs a line that only reads, at the time that is being viewed.
 * @param {string} line
 * @param {string} [where] A world other than the chosen one.
 */
export function read(line, where = world.value) {
  return command(`${viewed.value ? `at ${viewed.value.id} ` : ""}in ${word(where)} ${line}`);
}

/** It differs whenever an answer to `read` would be about something else. */
export function viewKey() {
  return JSON.stringify([viewed.value?.id, world.value, chosen.value, query.value]);
}

/** @param {Component[]} list */
function byKey(list) {
  return new Map(list.map((component) => [component.key, component]));
}

let past = { id: 0, components: byKey([]) };

/** The components, with their layouts, at the time that is being viewed. */
export async function viewedComponents() {
  const id = viewed.value?.id;
  if (!id) return components.value;
  if (past.id !== id) past = { id, components: byKey(await command(`at ${id} components`)) };
  return past.components;
}

/**
 * Chooses the entity that a handle names, in whichever world it lives.
 * @param {string} handle
 */
export async function follow(handle) {
  /** @type {{name: string}[]} */
  const worlds = await read("worlds");
  for (const name of new Set([world.value, ...worlds.map((other) => other.name)])) {
    if (!(await read(`get ${word(handle)}`, name))) continue;
    if (name !== world.value) world.set(name);
    break;
  }
  chosen.set(handle);
}

const refreshPlugins = poll(500, async () => plugins.set(await command("plugins")));
const refreshCheckpoints = poll(1000, async () => checkpoints.set(await command("checkpoints")));

let componentChanges = 1;
let componentChangesSeen = 0;

// Only when they have changed, since with many types the answer costs the host a good part of a tick.
const pollComponents = poll(1000, async () => {
  const changes = componentChanges;
  if (changes === componentChangesSeen) return;
  components.set(byKey(await command("components")));
  componentChangesSeen = changes;
});

function refreshComponents() {
  componentChanges++;
  pollComponents();
}

poll(500, async () => {
  /** @type {Stats} */
  const latest = await command("stats");
  // A string tag or a scene's orphan comes without an event in the history.
  const known = components.value;
  if (
    latest.components.length !== known.size ||
    latest.components.some(({ key }) => !known.has(key))
  )
    refreshComponents();
  stats.set(latest);
});

poll(250, async () => status.set(await command("status")));

let historyPid = 0;

poll(300, async () => {
  // A process that died may not have handed its last events on, and their ids are then used again.
  const pid = status.value?.pid ?? 0;
  const known = pid === historyPid ? events.value : [];
  /** @type {HistoryEvent[]} */
  const news = await command(`history ${known[0]?.id ?? 0}`);
  historyPid = pid;
  if (!news.length) return;
  events.set([...news.reverse(), ...known].slice(0, MAX_EVENTS));
  refreshPlugins();
  refreshCheckpoints();
  refreshComponents();
});
