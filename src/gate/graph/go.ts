/** Go's imports. One means every file of a package, and a test file also sees the package that it stands in. */

import { join, posix } from "node:path";
import { parser } from "@lezer/go";
import { readText } from "../../system/files.ts";
import type { Language } from "./graph.ts";
import { eachNode, textOf } from "./lezer.ts";

const OWN_PACKAGE = ".";

export const go: Language = {
  reads: (path) => path.endsWith(".go"),
  outline: () => null,

  facts(path, text) {
    const specifiers = path.endsWith("_test.go") ? [OWN_PACKAGE] : [];
    // Imports come before every declaration, so the rest need not be parsed.
    const top = text.slice(0, /^func\b/m.exec(text)?.index);
    eachNode(parser, top, ["ImportSpec"], [], (node) => {
      const name = node.getChild("String");
      if (name) specifiers.push(textOf(top, name).slice(1, -1));
    });
    return { requests: specifiers.map((specifier) => ({ specifier, kind: "dynamic" })) };
  },

  resolver({ root, blobs }) {
    const packages = new Map<string, string[]>();
    const modules: { name: string; folder: string }[] = [];
    for (const path of blobs.keys()) {
      const folder = posix.dirname(path);
      const name =
        posix.basename(path) === "go.mod" && /^module\s+"?([^\s"]+)/m.exec(readText(join(root, path)) ?? "")?.[1];
      if (name) modules.push({ name, folder });
      if (path.endsWith(".go") && !path.endsWith("_test.go"))
        (packages.get(folder) ?? packages.set(folder, []).get(folder))?.push(path);
    }
    modules.sort((a, b) => b.name.length - a.name.length);
    return (from, specifier) => {
      const module = modules.find(({ name }) => `${specifier}/`.startsWith(`${name}/`));
      const folder =
        specifier === OWN_PACKAGE
          ? posix.dirname(from)
          : module && posix.join(module.folder, specifier.slice(module.name.length));
      return folder ? { targets: packages.get(folder) ?? [] } : { targets: [], outside: "package" };
    };
  },
};
