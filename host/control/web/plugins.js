// The loaded plugins and their state.
/** @import {Plugin} from "./answers.js" */
import { badge, element, find, keyedList, setText } from "./dom.js";
import { plugins } from "./shared.js";

const count = find("plugin-count", HTMLElement);

/** @param {Plugin} plugin */
function stateOf(plugin) {
  if (plugin.state !== "running") return badge(plugin.state, "bad");
  return plugin.on_probation ? badge("on probation", "warning") : badge("running", "good");
}

/** @param {Plugin} plugin */
function createRow(plugin) {
  const cells = [plugin.name, plugin.version, plugin.build, stateOf(plugin)].map((cell) =>
    element("td", {}, cell),
  );
  return { node: element("tr", { title: plugin.origin }, ...cells) };
}

const show = keyedList(
  find("plugin-rows", HTMLElement),
  (plugin) => JSON.stringify(plugin),
  createRow,
);

plugins.listen((list) => {
  const suspended = list.filter((plugin) => plugin.state !== "running").length;
  setText(
    count,
    `${list.length - suspended} running${suspended ? `, ${suspended} suspended` : ""}`,
  );
  show(list);
});
