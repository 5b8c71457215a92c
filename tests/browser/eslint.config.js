// Patterns are relative to the repository's root, where .ci/checks/javascript.sh runs ESLint.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["tests/browser/**"], languageOptions: { globals: globals.node } },
];
