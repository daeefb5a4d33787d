/** Says whether a change may import what a build writes, which decides what can run beside the build. */

import { join } from "node:path";
import { readText } from "../system/files.ts";
import { Graph } from "./graph/graph.ts";
import { javascriptFacts } from "./graph/javascript.ts";
import { changesSettings, MOST_COMPARED, type Ground } from "./ground.ts";

/** `anew`: the import is the change's own, so the trunk's typecheck did not do without the build for it. */
export type OutputImports = "none" | "as before" | "anew";

const jsxSourceIn = (text: string | null): string | undefined => /@jsxImportSource\s+(\S+)/.exec(text ?? "")?.[1];

export async function outputImportsOf(ground: Ground): Promise<OutputImports> {
  const { gate, changed, base } = ground;
  if (changesSettings(ground) || changed.size === 0) return "anew";
  const graph = new Graph(ground.files, ground.facts);
  // A file that went may have been what an old import found.
  const isComparable =
    changed.size <= MOST_COMPARED && [...changed.values()].every(({ status }) => status !== "deleted");
  let found: OutputImports = "none";
  for (const [path, { status }] of changed) {
    const edges = status === "deleted" ? [] : graph.module(path).edges;
    const outward = edges.filter(({ outside }) => outside === "ignored" || outside === "unresolved");
    if (outward.length === 0) continue;
    const before = isComparable ? await gate.git.fileAt(base, path) : null;
    if (before === null) return "anew";
    const old = new Set(javascriptFacts(path, before).requests.map(({ specifier }) => specifier));
    if (jsxSourceIn(before) === jsxSourceIn(readText(join(gate.dir, path)))) old.add("jsx-runtime");
    if (outward.some(({ specifier }) => !old.has(specifier))) return "anew";
    found = "as before";
  }
  return found;
}
