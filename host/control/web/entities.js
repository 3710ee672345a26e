// The choice of a world and a query, and one page of the matches.
/** @import {Entity, Page, World} from "./answers.js" */
import { element, find, keyedList, onSubmit, optionList, setText } from "./dom.js";
import { brief, clipped, exact, formatCount, titleOf } from "./format.js";
import { HostError, command, poll } from "./host.js";
import { chosen, components, query, read, viewKey, viewed, world } from "./shared.js";

const PAGE_SIZE = 10;
const MAX_SUMMARY = 600;
const MAX_SUGGESTIONS = 50;

const worldChoice = find("world", HTMLSelectElement);
const queryInput = find("query", HTMLInputElement);
const queryError = find("query-error", HTMLElement);
const pageNumber = find("page-number", HTMLInputElement);
const range = find("page-range", HTMLElement);

let offset = 0;
/** @type {Page} */
let page = { total: 0, entities: [] };

/**
 * The components that the query names come first, in its order.
 * @param {Entity} entity
 */
function summarise(entity) {
  const named = query.value.split(/[\s()|!]+/).reverse();
  const parts = Object.entries(entity.components)
    .sort(([a], [b]) => named.indexOf(b) - named.indexOf(a))
    .map(([key, value]) => `${key} ${brief(value)}`.replace(/ \{\}$/, ""));
  return clipped(parts.join("  "), MAX_SUMMARY);
}

/** @param {Entity} first */
function createRow({ entity: handle }) {
  const button = element("button", { className: "link" });
  const summary = element("td");
  const node = element("tr", {}, element("td", {}, button), summary);
  node.addEventListener("click", () => chosen.set(handle));
  return {
    node,
    /** @param {Entity} entity */
    update(entity) {
      setText(button, titleOf(entity));
      button.title = button.textContent;
      button.ariaPressed = String(chosen.value === handle || chosen.value === entity.name);
      setText(summary, summarise(entity));
      summary.title = clipped(exact(entity.components), MAX_SUMMARY);
    },
  };
}

const showRows = keyedList(find("rows", HTMLElement), (entity) => entity.entity, createRow);

function lastOffset() {
  return Math.max(0, Math.ceil(page.total / PAGE_SIZE) - 1) * PAGE_SIZE;
}

/** @type {[string, () => number][]} */
const TURNS = [
  ["page-first", () => 0],
  ["page-previous", () => Math.max(0, offset - PAGE_SIZE)],
  ["page-next", () => Math.min(lastOffset(), offset + PAGE_SIZE)],
  ["page-last", lastOffset],
];

function show() {
  showRows(page.entities);
  const shown = `${formatCount(offset + 1)}–${formatCount(offset + page.entities.length)}`;
  const none = queryError.textContent ? "" : "none match";
  setText(range, page.entities.length ? `${shown} of ${formatCount(page.total)}` : none);
  // Not `disabled`, which would drop the focus at the last page.
  for (const [id, target] of TURNS)
    find(id, HTMLElement).ariaDisabled = String(target() === offset);
}

const refreshPage = poll(300, async () => {
  const asked = offset;
  const key = viewKey();
  /** @type {Page | HostError} */
  const answer = await read(`page ${asked} ${PAGE_SIZE} ${query.value}`).catch((error) => {
    if (error instanceof HostError && error.code !== "gone") return error;
    throw error;
  });
  if (key !== viewKey()) return;
  const isRefused = answer instanceof HostError;
  page = isRefused ? { total: 0, entities: [] } : answer;
  setText(queryError, isRefused ? answer.message : "");
  queryInput.ariaInvalid = String(isRefused);
  if (offset > lastOffset()) turnTo(lastOffset());
  else if (offset === asked) show();
});

/** @param {number} target */
function turnTo(target) {
  offset = target;
  pageNumber.value = String(offset / PAGE_SIZE + 1);
  refreshPage();
}

for (const [id, target] of TURNS)
  find(id, HTMLElement).addEventListener("click", () => turnTo(target()));
pageNumber.addEventListener("change", () => {
  const wanted = (Number.parseInt(pageNumber.value.replaceAll(",", "")) - 1) * PAGE_SIZE;
  turnTo(Math.min(Math.max(wanted || 0, 0), lastOffset()));
});
onSubmit("query-form", () => query.set(queryInput.value));
query.listen((text) => {
  queryInput.value = text;
  turnTo(0);
});
world.listen((name) => {
  worldChoice.value = name;
  turnTo(0);
});
viewed.listen(refreshPage);
chosen.listen(() => showRows(page.entities));

const showSuggestions = optionList(find("query-keys", HTMLDataListElement));

// A suggestion replaces the whole input, so each repeats what comes before the last key.
queryInput.addEventListener("input", () => {
  const start = queryInput.value.search(/[^\s()|!]*$/);
  const [before, typed] = [queryInput.value.slice(0, start), queryInput.value.slice(start)];
  const keys = [...components.value.keys()].filter((key) => key.startsWith(typed) && key !== typed);
  showSuggestions(keys.slice(0, MAX_SUGGESTIONS).map((key) => [before + key, ""]));
});

const showWorlds = optionList(worldChoice);
worldChoice.addEventListener("change", () => world.set(worldChoice.value));

poll(1000, async () => {
  /** @type {World[]} */
  const worlds = await command(viewed.value ? `at ${viewed.value.id} worlds` : "worlds");
  // An open list would flicker.
  const isInUse = document.activeElement === worldChoice && worlds.length === worldChoice.length;
  if (!isInUse)
    showWorlds(worlds.map(({ name, entities }) => [name, `${name} (${formatCount(entities)})`]));
  if (!worlds.some(({ name }) => name === world.value)) world.set("main");
  worldChoice.value = world.value;
});
