// The chosen entity's place among relations: its targets above it, and its sources below.
/** @import {Linked, Links} from "./answers.js" */
import { element, find, keyedList, setText } from "./dom.js";
import { formatCount, titleOf } from "./format.js";
import { HostError, poll, word } from "./host.js";
import { chosen, read, viewKey, viewed } from "./shared.js";

const MAX_ANCESTORS = 6;
const MAX_SOURCES = 25; // Of one entity, for each relation.
const MAX_OPEN = 20;

/**
 * @typedef {object} Line
 * @property {string} id The same entity can be in the tree more than once.
 * @property {number} depth
 * @property {string} note
 * @property {Linked} [linked]
 * @property {boolean} [canOpen]
 */

const tree = find("tree", HTMLElement);

/** @type {Set<string>} The ids of the lines whose sources are shown, oldest first. */
const opened = new Set();

/**
 * @param {string} entity
 * @returns {Promise<Links>}
 */
function linksOf(entity, most = MAX_SOURCES) {
  return read(`links ${word(entity)} ${most}`);
}

/**
 * Its targets, and before them those that the first one leads up to.
 * @param {Links} links
 */
async function linesAbove(links) {
  const levels = [];
  const seen = new Set([links.entity]);
  for (let { targets } = links; targets.length && levels.length < MAX_ANCESTORS;) {
    levels.unshift(levels.length ? targets.slice(0, 1) : [...targets].reverse());
    if (seen.has(targets[0].entity)) break;
    seen.add(targets[0].entity);
    ({ targets } = await linksOf(targets[0].entity, 0));
  }
  return levels.flatMap((targets, depth) =>
    targets.map((linked) => ({
      id: `${depth} ${linked.key} ${linked.entity}`,
      depth,
      note: `target of ${linked.key}`,
      linked,
    })),
  );
}

/**
 * @param {Links} links
 * @param {Line} parent
 * @param {Line[]} lines
 */
async function addSources(links, parent, lines) {
  const depth = parent.depth + 1;
  for (const { key, total, entities } of links.sources) {
    for (const linked of entities) {
      const id = `${parent.id}/${key} ${linked.entity}`;
      const line = { id, depth, note: key, linked, canOpen: linked.has_sources };
      lines.push(line);
      if (line.canOpen && opened.has(id))
        await addSources(await linksOf(linked.entity), line, lines);
    }
    const note = `and ${formatCount(total - entities.length)} more by ${key}`;
    if (total > entities.length) lines.push({ id: `${parent.id}/${key}`, depth, note });
  }
}

/** @param {string} id */
function toggle(id) {
  if (!opened.delete(id)) opened.add(id);
  if (opened.size > MAX_OPEN) opened.delete([...opened][0]);
  refreshTree();
}

/** @param {Line} first */
function createLine({ id, linked }) {
  const opener = element("button", { className: "opener" });
  const link = element("button", { className: "link", hidden: !linked });
  const note = element("span", { className: "note" });
  const node = element("li", {}, opener, link, note);
  opener.addEventListener("click", () => toggle(id));
  link.addEventListener("click", () => linked && chosen.set(linked.entity));
  return {
    node,
    /** @param {Line} line */
    update(line) {
      node.style.setProperty("--depth", String(line.depth));
      node.ariaCurrent = id === "chosen" ? "true" : null;
      setText(link, line.linked ? titleOf(line.linked) : "");
      setText(note, line.note);
      setText(opener, opened.has(id) ? "▾" : "▸");
      opener.style.visibility = line.canOpen ? "" : "hidden";
      opener.ariaLabel = `Sources of ${link.textContent}`;
      opener.ariaExpanded = String(opened.has(id));
    },
  };
}

const show = keyedList(tree, (line) => `${line.id} ${line.linked?.entity}`, createLine);

async function linesOfChosen() {
  const links = await linksOf(chosen.value);
  /** @type {Line[]} */
  const lines = await linesAbove(links);
  const own = { id: "chosen", depth: (lines.at(-1)?.depth ?? -1) + 1, note: "", linked: links };
  lines.push(own);
  await addSources(links, own, lines);
  return lines.length > 1 ? lines : [];
}

const refreshTree = poll(700, async () => {
  const key = viewKey();
  try {
    const lines = chosen.value ? await linesOfChosen() : [];
    if (key === viewKey()) show(lines);
  } catch (error) {
    // The editor says why.
    if (!(error instanceof HostError) || error.code === "gone") throw error;
    show([]);
  }
});

chosen.listen(() => {
  opened.clear();
  show([]);
  refreshTree();
});
viewed.listen(refreshTree);
