/** Where a repository's settings differ from what its tools do unless told. */

import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import type { Lesson } from "./wayspace.ts";

type Defaults = Record<string, string | number | boolean>;

const under = (prefix: string, defaults: Defaults): Defaults =>
  Object.fromEntries(Object.entries(defaults).map(([key, value]) => [`${prefix}.${key}`, value]));

const PRETTIER: Defaults = {
  semi: true,
  singleQuote: false,
  useTabs: false,
  tabWidth: 2,
  printWidth: 80,
  trailingComma: "all",
  arrowParens: "always",
};
const RUSTFMT: Defaults = { max_width: 100, hard_tabs: false, tab_spaces: 4 };
const RUFF: Defaults = { "line-length": 88, "format.quote-style": "double", "format.indent-style": "space" };

const DEFAULTS: Record<string, Defaults> = {
  "package.json": { type: "commonjs", packageManager: "npm", ...under("prettier", PRETTIER) },
  "tsconfig.json": under("compilerOptions", {
    noUncheckedIndexedAccess: false,
    exactOptionalPropertyTypes: false,
    verbatimModuleSyntax: false,
    allowImportingTsExtensions: false,
    noUnusedLocals: false,
  }),
  ".prettierrc": PRETTIER,
  ".prettierrc.json": PRETTIER,
  ".prettierrc.yaml": PRETTIER,
  ".prettierrc.yml": PRETTIER,
  "biome.json": {
    "formatter.indentStyle": "tab",
    "formatter.lineWidth": 80,
    "javascript.formatter.quoteStyle": "double",
    "javascript.formatter.semicolons": "always",
  },
  "pyproject.toml": { "tool.black.line-length": 88, "tool.mypy.strict": false, ...under("tool.ruff", RUFF) },
  "ruff.toml": RUFF,
  "rustfmt.toml": RUSTFMT,
  ".rustfmt.toml": RUSTFMT,
};

export const CONVENTION_FILES = Object.keys(DEFAULTS);

function parsed(source: string, text: string): unknown {
  try {
    if (source.endsWith(".toml")) return parseToml(text);
    return source.endsWith(".json") ? parseJsonc(text) : parseYaml(text, { logLevel: "error" });
  } catch {
    // Its own tool will say what is wrong with it.
    return null;
  }
}

export function conventionsIn(source: string, text: string): Lesson[] {
  const settings = parsed(source, text);
  return Object.entries(DEFAULTS[source] ?? {}).flatMap(([key, usual]) => {
    const found = key
      .split(".")
      .reduce<unknown>((inner, name) => (inner as Record<string, unknown> | null | undefined)?.[name], settings);
    const value = key === "packageManager" && typeof found === "string" ? found.split("@")[0] : found;
    if (typeof value !== typeof usual || value === usual) return [];
    return [{ kind: "convention", source, setting: `${key}: ${String(value).slice(0, 40)}`, usual: String(usual) }];
  });
}
