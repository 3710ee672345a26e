// What an event of the history means now: how bad it was, whether it is over, and what can undo it.
/** @import {HistoryEvent} from "./answers.js" */
import { word } from "./host.js";
import { checkpoints, events, plugins } from "./shared.js";

const LOADS = new Set(["load", "reload"]);
const BUILD_CHANGES = new Set([...LOADS, "rollback", "unload"]);
const FAULTS = new Set(["fault", "suspended"]);

const TONES = new Map([
  ["load", "good"],
  ["unchanged", "good"],
  ["rollback", "warning"],
  ["unload", "warning"],
  ["warning", "warning"],
  ["rewind", "warning"],
  ["restart", "warning"],
]);

/**
 * The components whose values it dropped or narrowed.
 * @param {HistoryEvent} event
 */
export function lossesOf(event) {
  return LOADS.has(event.kind)
    ? (event.components ?? []).filter(({ loss, values }) => loss && values)
    : [];
}

/** @param {HistoryEvent} event */
export function toneOf(event) {
  return event.failed || lossesOf(event).length ? "bad" : (TONES.get(event.kind) ?? "accent");
}

/** @param {HistoryEvent} event */
export function nameOf({ kind, failed }) {
  if (kind === "data" && failed) return "bad data";
  return kind === "bad_plugin" ? "bad build" : kind.replace("_", " ");
}

/** @param {HistoryEvent} event */
function later(event) {
  return events.value.filter(({ id }) => id > event.id);
}

/**
 * Whether a later event has mended or replaced what went wrong.
 * @param {HistoryEvent} event
 */
export function isOver(event) {
  if (!event.failed) return false;
  const since = later(event);
  if (FAULTS.has(event.kind))
    return since.some(
      (other) =>
        LOADS.has(other.kind) && other.plugins.some((name) => event.plugins.includes(name)),
    );
  // A rollback leaves the file as bad as it was.
  const mends = since.filter(
    ({ kind, failed }) => !failed && kind !== "warning" && kind !== "rollback",
  );
  return (
    event.files.length > 0 &&
    event.files.every((file) => mends.some((other) => other.files.includes(file)))
  );
}

/** @typedef {{label: string, line: string, help: string, isFor?: HistoryEvent}} Action */

/**
 * A rollback undoes this reload only while every build of it runs, and the plan accepts the old ones.
 * @param {HistoryEvent} event
 * @returns {Action[]}
 */
function rollbacks(event) {
  const members = event.plugins.map((name) => plugins.value.find((other) => other.name === name));
  const isIntact =
    members.every((plugin, at) => plugin && plugin.build === event.builds?.[at]) &&
    !later(event).some(
      (other) =>
        BUILD_CHANGES.has(other.kind) && other.plugins.some((name) => event.plugins.includes(name)),
    );
  const plugin = members.find((member) => member?.can_roll_back);
  if (event.kind !== "reload" || !isIntact || !plugin) return [];
  const actions = [
    {
      label: "Roll back",
      line: `rollback ${word(plugin.name)} keep ${word(plugin.build)}`,
      help: "Runs the builds from before this reload, and restores what it lost",
    },
    {
      label: "Roll back, values too",
      line: `rollback ${word(plugin.name)} ${word(plugin.build)}`,
      help: "The same, and each migrated value goes back to what it was before this reload",
    },
  ];
  const migrated = event.components?.some(({ verdict, values }) => verdict === "migrate" && values);
  return actions.slice(0, migrated ? 2 : 1);
}

/** @param {HistoryEvent} event */
function hasCheckpoint(event) {
  return checkpoints.value.some(({ id }) => id === event.checkpoint);
}

/**
 * @param {HistoryEvent} event
 * @returns {Action[]}
 */
function recoveries(event) {
  const isUndone = (/** @type {HistoryEvent} */ other) =>
    other.kind === "rollback" && other.plugins.some((name) => event.plugins.includes(name));
  const next = later(event)
    .filter(({ kind }) => BUILD_CHANGES.has(kind))
    .at(-1);
  if (!hasCheckpoint(event) || (next && isUndone(next))) return [];
  return lossesOf(event).map(({ key }) => ({
    label: `Recover ${key}`,
    line: `recover ${word(key)} ${event.checkpoint}`,
    help: "Brings back its values from before this load, and keeps the new build",
  }));
}

/**
 * `rewind load` goes back to before the latest load, so only a fault since that one offers it. The
 * load that started the host has no world before it.
 * @param {HistoryEvent} event
 * @returns {Action[]}
 */
function rewinds(event) {
  const latest = events.value.find(movesRewind);
  if (event === latest && event.kind === "rewind")
    return [{ label: "Undo", line: "rewind undo", help: "Goes back to before this", isFor: event }];
  const isOffered =
    event === events.value.find(({ kind }) => kind === "fault") &&
    latest &&
    latest.id < event.id &&
    (latest.kind === "reload" || (latest.kind === "load" && latest.tick > 0)) &&
    hasCheckpoint(latest);
  if (!isOffered) return [];
  const help = `The world and the builds as before the ${latest.kind} at tick ${latest.tick}`;
  return [{ label: "Rewind to before the load", line: "rewind load", help, isFor: latest }];
}

/** @param {HistoryEvent} event */
export function actionsOf(event) {
  return [...rollbacks(event), ...recoveries(event), ...rewinds(event)];
}

/**
 * Whether it changes where `rewind load` and `rewind undo` lead.
 * @param {HistoryEvent} event
 */
export function movesRewind({ kind }) {
  return LOADS.has(kind) || kind === "rewind";
}
