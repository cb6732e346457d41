// The pages run in a browser. The browser tests run in Node.js and send functions to a page.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["gateway/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["test/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["bench/**", "deploy/checkout/**", "scripts/**"], languageOptions: { globals: globals.node } },
];
