// The chosen entity: its components, and what can be done to it as a whole.
/** @import {Layout, Links} from "./answers.js" */
import { createBlame } from "./blame.js";
import { createComponentEditor } from "./component-editor.js";
import { element, find, keyedList, onSubmit, optionList, setText } from "./dom.js";
import { formatCount, titleOf } from "./format.js";
import { HostError, attempt, onPress, poll, refresh, word } from "./host.js";
import {
  chosen,
  chosenValues,
  commandInWorld,
  components,
  read,
  viewKey,
  viewed,
  viewedComponents,
  world,
} from "./shared.js";

const panel = find("editor", HTMLElement);
const finder = find("find", HTMLInputElement);
const title = find("entity-title", HTMLElement);
const error = find("editor-error", HTMLElement);
const actionError = find("entity-error", HTMLElement);
const gone = find("gone", HTMLElement);
const newKey = find("new-key", HTMLInputElement);

/** The handle that the chosen entity last had in the live world, or empty. */
let handle = "";

const showComponents = keyedList(
  find("fields", HTMLElement),
  (/** @type {{key: string, layout: Layout, value: unknown}} */ { key }) => key,
  ({ key, layout }) => createComponentEditor(chosen.value, key, layout, () => newKey.focus()),
);

const showGone = keyedList(
  gone,
  (/** @type {string} */ text) => text,
  (text) => {
    const node = element("div", {}, element("p", {}, text));
    if (!viewed.value) {
      const { button, list } = createBlame("What happened to it?", handle || chosen.value);
      node.append(button, list);
    }
    return { node };
  },
);

/** @param {string} [why] */
function showNothing(why) {
  showComponents([]);
  showGone(why ? [why] : []);
  setText(title, "");
  panel.classList.remove("alive");
  chosenValues.set(null);
}

/** @param {HostError} failure */
function showAbsence(failure) {
  const entity = chosen.value;
  if (viewed.value)
    showNothing(`${entity} was not in this world at tick ${formatCount(viewed.value.tick)}.`);
  else if (handle || entity.startsWith("@"))
    showNothing(`${entity} is gone: it has been destroyed, or moved to another world.`);
  // The host's words have the nearest name.
  else throw failure;
}

async function showChosen() {
  const key = viewKey();
  try {
    /** @type {Links} */
    const links = await read(`links ${word(chosen.value)} 0`);
    const layouts = await viewedComponents();
    /** @type {Record<string, unknown> | null} */
    const values = await read(`get ${word(links.entity)}`);
    if (key !== viewKey() || !values) return;
    if (!viewed.value) handle = links.entity;
    showGone([]);
    setText(title, titleOf(links));
    panel.classList.add("alive");
    showComponents(
      Object.entries(values).flatMap(([name, value]) => {
        const layout = layouts.get(name)?.layout;
        return layout ? [{ key: name, layout, value }] : [];
      }),
    );
    chosenValues.set(values);
  } catch (failure) {
    if (!(failure instanceof HostError) || failure.code !== "no_entity") throw failure;
    if (key === viewKey()) showAbsence(failure);
  }
}

const refreshFields = poll(200, async () => chosen.value && attempt(error, showChosen));

chosen.listen((entity) => {
  // What was clicked may be about to go, and must not take the focus with it.
  if (document.activeElement?.matches("#fields *, #tree *, #destroy")) finder.focus();
  finder.value = entity;
  handle = "";
  setText(error, "");
  setText(actionError, "");
  showNothing();
  refreshFields();
});
viewed.listen(refreshFields);
world.listen(() => chosen.set(""));
onSubmit("find-form", () => chosen.set(finder.value.trim()));

onPress(find("destroy", HTMLButtonElement), actionError, async () => {
  await commandInWorld(`destroy ${word(handle)}`);
  finder.focus();
});

onSubmit("add-form", async () => {
  const line = `set ${word(handle)} ${word(newKey.value.trim())} {}`;
  if (await attempt(actionError, () => commandInWorld(line))) newKey.value = "";
  refresh();
});

const showKeys = optionList(find("absent-keys", HTMLDataListElement));
newKey.addEventListener("focus", () => {
  const absent = [...components.value.keys()].filter((key) => !chosenValues.value?.[key]);
  showKeys(absent.map((key) => [key, ""]));
});
