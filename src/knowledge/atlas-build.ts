/** Makes an atlas, from nothing or from that of another commit. Imports come from the gate's own graph. */

import { posix } from "node:path";
import { pack, type Atlas, type AtlasFacts, type PackedAtlas } from "../core/knowledge/atlas/atlas.ts";
import { historyFrom, isWayarisOwn, LOG_OPTIONS } from "../core/knowledge/atlas/history.ts";
import { filesOf, Graph, FactsCache, type Language } from "../gate/graph/graph.ts";
import { javascriptImports } from "../gate/graph/javascript-imports.ts";
import type { Git } from "../system/git.ts";

/** A change to one of these can change what any import means. */
const RESOLUTION_SETTINGS = /(?:^|\/)(?:package\.json|[jt]sconfig[^/]*\.json|go\.mod|Cargo\.toml)$/;

const OTHER_LANGUAGES: Record<string, () => Promise<Language>> = {
  ".py": async () => (await import("../gate/graph/python.ts")).python,
  ".go": async () => (await import("../gate/graph/go.ts")).go,
  ".rs": async () => (await import("../gate/graph/rust.ts")).rust,
};

const stemOf = (path: string): string => path.replace(/(?:\/(?:index|mod|__init__))?\.[^/]*$/, "");

/** The files whose imports may differ from those in `old`. */
function staleFiles(old: AtlasFacts, paths: readonly string[], changed: readonly string[]): readonly string[] {
  const present = new Set(paths);
  const stale = new Set([...changed, ...old.unsettled]);
  const cameOrWent = changed.filter((path) => !present.has(path) || !old.imports.has(path));
  const settingsOver = changed.filter((path) => RESOLUTION_SETTINGS.test(path)).map((path) => posix.dirname(path));
  if (settingsOver.includes(".")) return paths;
  // A Go import means every file in a folder.
  const meaning = (path: string): string => (path.endsWith(".go") ? posix.dirname(path) : stemOf(path));
  const meanings = new Set(cameOrWent.map(meaning));
  const isAffected = (target: string): boolean =>
    meanings.has(meaning(target)) || settingsOver.some((folder) => target.startsWith(`${folder}/`));
  if (meanings.size + settingsOver.length > 0) {
    const affected = new Set(old.paths.filter(isAffected));
    for (const [path, targets] of old.imports)
      if (affected.has(path) || targets.some((target) => affected.has(target))) stale.add(path);
  }
  return [...stale].filter((path) => present.has(path));
}

export async function buildAtlas(git: Git, commit: string, earlier: Atlas | null): Promise<PackedAtlas> {
  const from = earlier?.packed.commit;
  const log = (...range: string[]): Promise<string> => git.output(["log", ...LOG_OPTIONS, ...range, "--"]);
  const newer = Promise.resolve(from && git.contains(commit, from)).then(async (isLater) => ({
    isLater,
    text: await log(commit, ...(isLater ? ["--not", from ?? ""] : [])),
  }));
  // Parsing can go on while git reads the history, so a failure there must wait its turn.
  newer.catch(() => undefined);
  const [files, changed, edited] = await Promise.all([
    filesOf(git, commit),
    from ? git.changedPaths(from, commit).catch(() => null) : null,
    git.entries(["diff-index", "-z", "--name-only", commit, "--"]),
  ]);
  const paths = [...files.blobs.keys()].filter((path) => !isWayarisOwn(path));
  const old = changed && earlier?.unpack();
  const stale = old ? staleFiles(old, paths, changed) : paths;

  const extensions = new Set(stale.map((path) => posix.extname(path)));
  const languages = await Promise.all(
    Object.entries(OTHER_LANGUAGES).flatMap(([extension, load]) => (extensions.has(extension) ? [load()] : [])),
  );
  // The atlas is its own cache, so the gate's cache of every file's facts is not worth loading.
  const graph = new Graph(files, new FactsCache(null), { languages: [javascriptImports, ...languages] });
  const imports = old?.imports ?? new Map<string, readonly string[]>();
  const unsettled = new Set(edited);
  for (const path of stale) {
    const { edges } = graph.module(path);
    imports.set(
      path,
      [...new Set(edges.flatMap(({ targets }) => targets))].filter((target) => target !== path),
    );
    if (edges.some(({ outside, specifier }) => outside === "unresolved" && /^[.~#]|^@\//.test(specifier)))
      unsettled.add(path);
  }

  const { isLater, text } = await newer;
  const past = historyFrom(text, isLater && old ? old : { history: [], renames: {} }, (path) => files.blobs.has(path));
  return pack({ commit, paths, imports, unsettled: [...unsettled], ...past });
}
