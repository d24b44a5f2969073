// Run from the project's root, which the patterns are relative to.

import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.recommended,
  { rules: { eqeqeq: "error" } },
  { files: ["src/web/**", "tests/browser/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["examples/**", "tests/browser/**"], languageOptions: { globals: globals.node } },
];
