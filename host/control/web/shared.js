// What more than one panel needs: the user's choices, and the host's plugins, components and figures.
/** @import {Component, Plugin, Stats} from "./answers.js" */
import { command, poll, word } from "./host.js";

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
export const plugins = new Shared(/** @type {Plugin[]} */ ([]));
export const components = new Shared(/** @type {Map<string, Component>} */ (new Map()));
export const stats = new Shared(/** @type {Stats | null} */ (null));

/**
 * Runs a line in the chosen world.
 * @param {string} line
 */
export function commandInWorld(line) {
  return command(`in ${word(world.value)} ${line}`);
}

export const refreshPlugins = poll(500, async () => plugins.set(await command("plugins")));

let areComponentsStale = true;

// Only when they have changed, since with many types the answer costs the host a good part of a tick.
const pollComponents = poll(1000, async () => {
  if (!areComponentsStale) return;
  areComponentsStale = false;
  /** @type {Component[]} */
  const list = await command("components");
  components.set(new Map(list.map((component) => [component.key, component])));
});

export function refreshComponents() {
  areComponentsStale = true;
  pollComponents();
}

poll(500, async () => {
  /** @type {Stats} */
  const latest = await command("stats");
  // A string tag or a scene's orphan comes without an event in the timeline.
  const known = components.value;
  if (
    latest.components.length !== known.size ||
    latest.components.some(({ key }) => !known.has(key))
  )
    refreshComponents();
  stats.set(latest);
});
