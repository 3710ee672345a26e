// Who changed a field, or an entity, over the recent ticks.
/** @import {Change} from "./answers.js" */
/** @import {Leaf} from "./fields.js" */
import { element } from "./dom.js";
import { clipped, counted, exact, formatCount } from "./format.js";
import { attempt, word } from "./host.js";
import { valueAt } from "./parts.js";
import { commandInWorld } from "./shared.js";

const MAX_CHANGES = 12;
const MAX_VALUE = 200; // Characters.

/**
 * @param {unknown} value A component's, or null while it is absent.
 * @param {Leaf["path"]} path
 */
function spell(value, path) {
  const part = value === null ? undefined : valueAt(path, value);
  return part === undefined ? "absent" : exact(part);
}

/**
 * @param {Change[]} all
 * @param {Leaf["path"] | undefined} path
 */
function describe(all, path) {
  const changes = all
    .map((change) => ({
      ...change,
      before: spell(change.before, path ?? []),
      after: spell(change.after, path ?? []),
    }))
    .filter(({ before, after }) => !path || before !== after);
  const rows = changes
    .slice(-MAX_CHANGES)
    .reverse()
    .map(({ tick, by, key, before, after, event }) => {
      const values = `${clipped(before, MAX_VALUE)} → ${clipped(after, MAX_VALUE)}`;
      const change = path ? values : key && `${key}: ${values}`;
      const what = [event, change].filter(Boolean).join(", ");
      return element(
        "li",
        {},
        `tick ${formatCount(tick)} · `,
        element("strong", {}, by),
        ` · ${what}`,
      );
    });
  const earlier = changes.length - rows.length;
  if (earlier) rows.push(element("li", {}, `and ${counted(earlier, "earlier change")}`));
  return rows.length ? rows : [element("li", {}, "Nothing has changed it in the recent ticks.")];
}

/**
 * A button, and the list that it opens and closes.
 * @param {string} label
 * @param {string} entity
 * @param {{key: string, path: Leaf["path"]}} [field] Without it, all of the entity.
 */
export function createBlame(label, entity, field) {
  const list = element("ol", { className: "blame", hidden: true, ariaLive: "polite" });
  const button = element("button", { ariaLabel: label, title: label, ariaExpanded: "false" });
  button.append(field ? "?" : label);
  button.addEventListener("click", async () => {
    list.hidden = !list.hidden;
    button.ariaExpanded = String(!list.hidden);
    if (list.hidden) return;
    const error = element("li", { className: "error" });
    list.replaceChildren(element("li", {}, "Replaying the recent ticks…"));
    const isAnswered = await attempt(error, async () => {
      const changes = await commandInWorld(`blame ${word(entity)} ${field ? word(field.key) : ""}`);
      list.replaceChildren(...describe(changes, field?.path));
    });
    if (!isAnswered) list.replaceChildren(error);
  });
  return { button, list };
}
