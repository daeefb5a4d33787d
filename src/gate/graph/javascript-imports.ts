/** JavaScript for a reader that wants only what imports what. The parser lists that itself, so no tree is built. */

import { parseSync } from "oxc-parser";
import { isSource } from "../../core/checks/reach/paths.ts";
import type { Language } from "./graph.ts";
import { javascriptFacts } from "./javascript.ts";
import { javascriptResolver } from "./resolve.ts";

export const javascriptImports: Language = {
  reads: isSource,
  outline: () => null,
  resolver: javascriptResolver,

  facts(path, text) {
    // The parser's list leaves `require` out.
    if (/\brequire\s*\(/.test(text)) return javascriptFacts(path, text);
    const { staticImports, staticExports, dynamicImports } = parseSync(path, text, {
      lang: /\.[cm]?js$/.test(path) ? "jsx" : undefined,
    }).module;
    const specifiers = new Set([
      ...staticImports.map(({ moduleRequest }) => moduleRequest.value),
      ...staticExports.flatMap(({ entries }) => entries.flatMap(({ moduleRequest }) => moduleRequest?.value ?? [])),
      ...dynamicImports.flatMap(
        ({ moduleRequest: { start, end } }) => /^(["'`])([^$]*)\1$/.exec(text.slice(start, end))?.[2] ?? [],
      ),
    ]);
    return { requests: [...specifiers].map((specifier) => ({ specifier, kind: "dynamic" })) };
  },
};
