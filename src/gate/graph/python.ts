/** Python's imports. A specifier is a dotted name, with its leading dots. */

import { posix } from "node:path";
import { parser } from "@lezer/python";
import type { Language } from "./graph.ts";
import { eachNode, textOf } from "./lezer.ts";

function specifiersOf(statement: string): string[] {
  const [, from, names = ""] =
    /^(?:from\s*(.*?)\s*\b)?import\b(.*)$/s.exec(statement.replace(/#.*|\\\r?\n|[()]/g, " ")) ?? [];
  const imported = names
    .split(",")
    .map(
      (name) =>
        name
          .trim()
          .split(/\s+as\s/)[0]
          ?.replace(/\s/g, "") ?? "",
    )
    .filter(Boolean);
  const base = from?.replace(/\s/g, "");
  // In `from a import b`, b may be a module or a name in a. The resolver takes the longest that is a file.
  return base === undefined ? imported : imported.map((name) => (base.endsWith(".") ? base + name : `${base}.${name}`));
}

export const python: Language = {
  reads: (path) => path.endsWith(".py"),
  outline: () => null,

  facts(_path, text) {
    const specifiers = new Set<string>();
    eachNode(parser, text, ["ImportStatement"], ["ExpressionStatement", "AssignStatement"], (node) => {
      for (const specifier of specifiersOf(textOf(text, node))) specifiers.add(specifier);
    });
    return { requests: [...specifiers].map((specifier) => ({ specifier, kind: "dynamic" })) };
  },

  resolver({ blobs }) {
    const isPackage = (folder: string): boolean => folder !== "." && blobs.has(`${folder}/__init__.py`);
    const projects = [...blobs.keys()]
      .filter((path) => /(?:^|\/)(?:pyproject\.toml|setup\.py)$/.test(path))
      .map((path) => posix.dirname(path));
    const installed = [".", ...projects].flatMap((folder) => [folder, posix.join(folder, "src")]);
    const moduleAt = (root: string, parts: readonly string[]): string | undefined =>
      [`${posix.join(root, ...parts)}.py`, posix.join(root, ...parts, "__init__.py")].find((path) => blobs.has(path));

    return (from, specifier) => {
      const dots = /^\.*/.exec(specifier)?.[0].length ?? 0;
      const parts = specifier.slice(dots).split(".");
      // Python looks beside the script, or above the outermost package, and then where projects install from.
      const above: string[] = [];
      for (let folder = posix.dirname(from); folder !== "."; folder = posix.dirname(folder))
        if (!isPackage(folder)) above.push(folder);
      const roots =
        dots > 0 ? [posix.join(posix.dirname(from), ...Array<string>(dots - 1).fill(".."))] : [...above, ...installed];
      for (const length of [parts.length, parts.length - 1]) {
        const target =
          length > 0 || dots > 0
            ? roots.map((root) => moduleAt(root, parts.slice(0, length))).find(Boolean)
            : undefined;
        if (target) return { targets: [target] };
      }
      return { targets: [], outside: dots > 0 ? "unresolved" : "package" };
    };
  },
};
