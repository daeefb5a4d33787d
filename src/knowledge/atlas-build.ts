/** Makes an atlas, from nothing or from that of another commit. Imports come from the gate's own graph. */

import { posix } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Atlas, PackedAtlas } from "../core/knowledge/atlas/atlas.ts";
import { historyFrom, isWayarisOwn, LOG_OPTIONS } from "../core/knowledge/atlas/history.ts";
import { pack } from "../core/knowledge/atlas/pack.ts";
import { unique } from "../core/text.ts";
import { filesOf, Graph, FactsCache, type Files, type Language } from "../gate/graph/graph.ts";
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
function staleFiles(old: Atlas, files: Files, changed: readonly string[]): string[] | "all" {
  const before = new Set(old.paths);
  const cameOrWent = changed.filter((path) => !isWayarisOwn(path) && !(files.blobs.has(path) && before.has(path)));
  const settingsOver = changed.filter((path) => RESOLUTION_SETTINGS.test(path)).map((path) => posix.dirname(path));
  if (settingsOver.includes(".")) return "all";
  // A Go import means every file in a folder.
  const meaning = (path: string): string => (path.endsWith(".go") ? posix.dirname(path) : stemOf(path));
  const meanings = new Set(cameOrWent.map(meaning));
  const stale = [changed, old.packed.edited];
  if (meanings.size + settingsOver.length > 0) {
    const affected = old.paths.flatMap((path, number) =>
      meanings.has(meaning(path)) || settingsOver.some((folder) => path.startsWith(`${folder}/`)) ? number : [],
    );
    stale.push(old.packed.dangling, old.named(affected), old.importedBy(affected));
  }
  return unique(stale.flat()).filter((path) => files.blobs.has(path) && !isWayarisOwn(path));
}

/** Between these, git's history is read from its pipe and the daemon serves its other channels. */
const FILES_A_TURN = 50;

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
  const old = changed && earlier;
  const found = old ? staleFiles(old, files, changed) : "all";
  const stale = found === "all" ? paths : found;

  const extensions = new Set(stale.map((path) => posix.extname(path)));
  const languages = await Promise.all(
    Object.entries(OTHER_LANGUAGES).flatMap(([extension, load]) => (extensions.has(extension) ? [load()] : [])),
  );
  // The atlas is its own cache, so the gate's cache of every file's facts is not worth loading.
  const graph = new Graph(files, new FactsCache(null), { languages: [javascriptImports, ...languages] });
  const imports = new Map<string, readonly string[]>();
  const dangling = new Set(old?.packed.dangling);
  for (const path of stale) {
    const { edges } = graph.module(path);
    imports.set(
      path,
      unique(edges.flatMap(({ targets }) => targets)).filter((target) => target !== path),
    );
    if (edges.some(({ outside, specifier }) => outside === "unresolved" && /^[.~#]|^@\//.test(specifier)))
      dangling.add(path);
    else dangling.delete(path);
    if (imports.size % FILES_A_TURN === 0) await nextTurn();
  }

  const { isLater, text } = await newer;
  const stillDangling = [...dangling].filter((path) => files.blobs.has(path));
  return pack(
    { commit, paths, imports, edited, dangling: stillDangling, continues: Boolean(isLater), ...historyFrom(text) },
    old,
  );
}
