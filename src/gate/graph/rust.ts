/** Rust's `mod` and `use`. A specifier is a path such as `crate::a::b`, relative to the file's own module. */

import { join, posix } from "node:path";
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/rust";
import { readText } from "../../system/files.ts";
import type { Language } from "./graph.ts";
import { eachNode, textOf } from "./lezer.ts";

/** `a::{b, c::{d as e, *}}` gives a::b, a::c::d and a::c. */
function pathsIn(declaration: string): string[] {
  const tree = declaration.replace(/\/\/.*/g, "").replace(/^[^]*?\buse\b|\bas\s+\w+/g, "");
  const prefixes = [""];
  const paths: string[] = [];
  for (const [, words = "", mark] of tree.matchAll(/([^{},;]*)([{},;])/g)) {
    const path = (prefixes.at(-1) ?? "") + words.replace(/\s/g, "");
    if (mark === "{") prefixes.push(path);
    else if (words.trim()) paths.push(path.replace(/^::|::(?:\*|self)$/g, ""));
    if (mark === "}") prefixes.pop();
  }
  return paths;
}

/** The inline modules around a node, outermost first. */
function inlineModules(text: string, node: SyntaxNode): string[] {
  const names: string[] = [];
  for (let outer = node.parent; outer; outer = outer.parent) {
    const name = outer.name === "ModItem" && outer.getChild("BoundIdentifier");
    if (name) names.unshift(textOf(text, name));
  }
  return names;
}

const CRATE_ROOT = /(?:^|\/)(?:lib|main|build|(?:tests|examples|benches|bin)\/[^/]+)\.rs$/;

export const rust: Language = {
  reads: (path) => path.endsWith(".rs"),
  outline: () => null,

  facts(_path, text) {
    const specifiers = new Set<string>();
    eachNode(parser, text, ["UseDeclaration", "BoundIdentifier"], [], (node) => {
      const item = node.name === "UseDeclaration" ? node : node.parent;
      const isModuleFile = item?.name === "ModItem" && !item.getChild("DeclarationList");
      if (!item || (item !== node && !isModuleFile)) return;
      const inside = ["self", ...inlineModules(text, item)].join("::");
      for (const path of isModuleFile ? [`self::${textOf(text, node)}`] : pathsIn(textOf(text, node))) {
        specifiers.add(/^(?:self|super)\b/.test(path) ? `${inside}::${path}` : path);
      }
    });
    return { requests: [...specifiers].map((specifier) => ({ specifier, kind: "dynamic" })) };
  },

  resolver({ root, blobs }) {
    const libraries = new Map<string, string>();
    for (const path of [...blobs.keys()].filter((candidate) => posix.basename(candidate) === "Cargo.toml")) {
      const name = /^\[package\][^[]*?^name\s*=\s*["']([^"']+)/ms.exec(readText(join(root, path)) ?? "")?.[1];
      if (name) libraries.set(name.replaceAll("-", "_"), posix.join(posix.dirname(path), "src"));
    }
    /** A module is named by the folder that its own modules would stand in. */
    const fileOf = (module: string): string | undefined =>
      [`${module}.rs`, ...["mod", "lib", "main"].map((name) => posix.join(module, `${name}.rs`))].find((path) =>
        blobs.has(path),
      );
    const crateOf = (module: string): string =>
      module === "." || CRATE_ROOT.test(fileOf(module) ?? "") || /(?:^|\/)tests$/.test(module)
        ? module
        : crateOf(posix.dirname(module));

    return (from, specifier) => {
      const own =
        CRATE_ROOT.test(from) || posix.basename(from) === "mod.rs" ? posix.dirname(from) : from.slice(0, -".rs".length);
      const [first = "", ...rest] = specifier.split("::");
      const start =
        first === "self"
          ? own
          : first === "crate"
            ? crateOf(own)
            : fileOf(posix.join(own, first))
              ? posix.join(own, first)
              : libraries.get(first);
      if (!start) return { targets: [], outside: "package" };
      const steps = rest.map((name) => (name === "super" ? ".." : name === "self" ? "." : name));
      // The last names may be items inside a module, so the longest path that is a file wins.
      for (let length = steps.length; length >= 0; length -= 1) {
        const target = fileOf(posix.join(start, ...steps.slice(0, length)));
        if (target) return { targets: [target] };
      }
      return { targets: [] };
    };
  },
};
