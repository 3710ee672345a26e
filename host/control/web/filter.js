// Spells a condition on a field's value, and adds it to the query.
/** @import {Leaf} from "./fields.js" */
import { find, onSubmit, optionList } from "./dom.js";
import { spellWord } from "./field-editor.js";
import { pathOf, plainFieldsOf } from "./fields.js";
import { word } from "./host.js";
import { components, query } from "./shared.js";

const field = find("filter-field", HTMLSelectElement);
const operator = find("filter-operator", HTMLSelectElement);
const value = find("filter-value", HTMLInputElement);
const showFields = optionList(field);

/** @type {Map<string, Leaf>} By KEY.FIELD. */
let leaves = new Map();

components.listen((byKey) => {
  leaves = new Map(
    [...byKey.values()].flatMap(({ key, layout }) =>
      plainFieldsOf(layout).map((leaf) => [`${key}.${pathOf(leaf)}`, leaf]),
    ),
  );
  showFields([...leaves.keys()].map((name) => [name, name]));
});

onSubmit("filter-form", () => {
  const leaf = leaves.get(field.value);
  if (!leaf) return;
  const isText = !leaf.definition && (leaf.type === "char" || leaf.type === "text");
  const isBool = leaf.type === "bool" && /^(true|false)$/.test(value.value.trim());
  const json = isText ? word(value.value) : isBool ? value.value.trim() : spellWord(value.value);
  const joint = /(^|\s)where\s/.test(query.value) ? "and" : "where";
  query.set(`${query.value} ${joint} ${field.value} ${operator.value} ${json}`.trim());
});
