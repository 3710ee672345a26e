// For all the project's JavaScript. `./dev lint` runs it from the root, where these patterns start.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Strings from plugins must stay text.",
        })),
      ],
    },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
