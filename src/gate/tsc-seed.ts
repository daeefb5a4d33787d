/** Fits the trunk's build information to a change, so that tsc checks again all that it must, and little else. */

import { createHash } from "node:crypto";
import { basename, dirname, join, posix, resolve } from "node:path";
import { addTo, closure } from "../core/checks/reach/modules.ts";
import { readText } from "../system/files.ts";
import { augmentationsIn } from "./graph/augmentations.ts";
import { Graph, readCache } from "./graph/graph.ts";
import { javascriptFacts } from "./graph/javascript.ts";
import { surfaceOf } from "./graph/surface.ts";
import { difference, MOST_COMPARED, type Ground } from "./ground.ts";
import { proofFolder } from "./has-proof.ts";

/** Its paths are relative to it, so it has the same folder in every checkout. */
export const SEED_FOLDER = "node_modules/.cache";
/** The versions in which a bare file number among the diagnostics is known to mean "not yet checked". */
const KNOWN_FORMAT = /^(?:5\.[6-9]|6\.0)\./;

type FileInfo = string | { version: string; signature?: unknown; affectsGlobalScope?: boolean };

interface BuildInfo {
  version: string;
  fileNames?: string[];
  fileInfos?: FileInfo[];
  options?: { allowJs?: boolean; tsBuildInfoFile?: string };
  fileIdsList?: number[][];
  /** Pairs of a file and the list of those that it imports. Both count from 1. */
  referencedMap?: [number, number][];
  semanticDiagnosticsPerFile?: unknown[];
  affectedFilesPendingEmit?: unknown[];
  /** Where versions before 5.6 keep the rest. */
  program?: BuildInfo;
}

const versionOf = (text: string): string => createHash("sha256").update(text).digest("hex");

/** tsc takes the file for unchanged, so spares its importers, and has still to check the file itself. */
function checkAlone(seed: Required<BuildInfo>, index: number, text: string): void {
  const info = seed.fileInfos[index];
  seed.fileInfos[index] = {
    ...(typeof info === "object" && info),
    version: versionOf(text),
    signature: undefined,
  };
  seed.semanticDiagnosticsPerFile.push(index + 1);
  // The last entry for a file wins, and a bare number also asks for the errors of its declarations.
  seed.affectedFilesPendingEmit.push(index + 1);
}

/**
 * Tells tsc of the imports that a file gained or lost, or it would take the file for changed after all. It compares this
 * list with its own, so a wrong one costs only time.
 */
function relink(seed: Required<BuildInfo>, index: number, was: readonly string[], now: readonly string[]): void {
  const idOf = (path: string): number => {
    const name = posix.relative(`/${SEED_FOLDER}`, `/${path}`);
    return seed.fileNames.indexOf(name) + 1 || seed.fileNames.push(name);
  };
  const [lost, gained] = [was.filter((path) => !now.includes(path)), now.filter((path) => !was.includes(path))];
  if (lost.length + gained.length === 0) return;
  const list = seed.referencedMap.find(([file]) => file === index + 1)?.[1] ?? 0;
  const ids = new Set([...(seed.fileIdsList[list - 1] ?? []), ...gained.map(idOf)]);
  for (const path of lost) ids.delete(idOf(path));
  seed.referencedMap = seed.referencedMap.filter(([file]) => file !== index + 1);
  if (ids.size > 0) seed.referencedMap.push([index + 1, seed.fileIdsList.push([...ids])]);
}

/** Whether an augmentation that names a type lies in one of these files, or in one that imports them at any depth. */
async function reachesAugmentation(
  { gate, tree }: Ground,
  graph: Graph,
  build: BuildInfo,
  from: number[],
): Promise<boolean> {
  if (from.length === 0) return false;
  const { code, stdout } = await gate.git.attempt([
    "grep",
    "-lzE",
    "declare[[:space:]]+module",
    tree,
    "--",
    "*.*ts",
    "*.tsx",
  ]);
  if (code !== 0) return code !== 1;
  const { fileNames = [], fileIdsList = [], referencedMap = [] } = build;
  const importers = new Map<string, string[]>();
  const paths = fileNames.map((file) => posix.join(SEED_FOLDER, file).toLowerCase());
  for (const [file, imports] of referencedMap)
    for (const id of fileIdsList[imports - 1] ?? []) addTo(importers, paths[id - 1] ?? "", paths[file - 1] ?? "");
  const reached = closure(
    from.map((index) => paths[index] ?? ""),
    (path) => importers.get(path) ?? [],
  );
  // tsc also links a file to all that augment what it imports, which would tie nearly any edit to any augmentation.
  const changed = new Set(from.map((index) => paths[index]));
  const mayImportChange = (path: string): boolean =>
    [...closure([path], (one) => graph.module(one).edges.flatMap(({ targets }) => targets))].some(
      (one) =>
        changed.has(one.toLowerCase()) ||
        graph.module(one).edges.some(({ outside }) => outside === "unresolved" || outside === "ignored"),
    );
  return stdout
    .split("\0")
    .map((row) => row.slice(tree.length + 1))
    .filter((path) => reached.has(path.toLowerCase()))
    .some((path) => {
      const { namesOwn, namesOther } = augmentationsIn(path, readText(join(gate.dir, path)) ?? "");
      return namesOther || (namesOwn && mayImportChange(path));
    });
}

/** Whether a file that augments others joined or left the program, in a run from `seed` that wrote `file`. */
export function changedAugmentations(seed: string, file: string): boolean {
  const namesIn = (build: BuildInfo | null): Set<string> => new Set((build?.program ?? build)?.fileNames);
  const [before, after] = [namesIn(JSON.parse(seed) as BuildInfo), namesIn(readCache<BuildInfo>(file))];
  return [...before, ...after]
    .filter((name) => before.has(name) !== after.has(name))
    .map((name) => resolve(dirname(file), name))
    .some((path) => augmentationsIn(path, readText(path) ?? "").text !== "");
}

/** Null when tsc must start cold: each such case is a change whose errors an incremental run misses. */
export async function fittedSeed(ground: Ground, name: string, copy: string): Promise<string | null> {
  const { gate, tree, proof } = ground;
  const given = proof && readCache<BuildInfo>(join(proofFolder(gate.home, gate.repository, proof.commit), name));
  if (!proof || !given) return null;
  const empty = { semanticDiagnosticsPerFile: [], affectedFilesPendingEmit: [], referencedMap: [], fileIdsList: [] };
  const seed = { ...empty, ...given } as Required<BuildInfo>;
  const build = given.program ?? given;
  const { fileNames = [], fileInfos = [], options } = build;
  // Under another name, tsc would work out the declarations of every file again.
  if (options) options.tsBuildInfoFile = `./${basename(copy)}`;
  const indexes = new Map(fileNames.map((file, index) => [posix.join(SEED_FOLDER, file), index]));
  const { changes } = await difference(gate.git, proof.commit, tree);
  const mayFit = KNOWN_FORMAT.test(seed.version) && changes.size <= MOST_COMPARED;
  const felt: number[] = [];
  const graph = new Graph(ground.files, ground.facts);
  const importsOf = (path: string, text: string): string[] =>
    javascriptFacts(path, text).requests.flatMap(({ specifier }) => graph.resolve(path, specifier).targets);
  for (const [path, { status }] of changes) {
    // tsc remembers which files a file imports, but not by which names, and not those that have no types.
    if (posix.basename(path) === "package.json") return null;
    if (status !== "modified" && /\.[cm]?jsx?$/.test(path) && !options?.allowJs) return null;
    // Where the disk ignores case, tsc writes names in lower case.
    const index = indexes.get(path) ?? indexes.get(path.toLowerCase());
    if (index === undefined) continue;
    const info = fileInfos[index];
    const [before, after] = [(await gate.git.fileAt(proof.commit, path)) ?? "", readText(join(gate.dir, path)) ?? ""];
    const isAsProved = (typeof info === "object" ? info.version : info) === versionOf(before);
    const surface = isAsProved && mayFit ? surfaceOf(path, before) : null;
    if (surface !== null && surface === surfaceOf(path, after)) {
      checkAlone(seed, index, after);
      // Both lists are resolved among today's files, so a name that now means another file still shows as a change.
      relink(seed, index, importsOf(path, before), importsOf(path, after));
    }
    // When a file ceases to declare globals, tsc does not look again at those that used them.
    else if ((typeof info === "object" && info.affectsGlobalScope) || /\bas\s+namespace\b/.test(before)) return null;
    else if (augmentationsIn(path, before).text !== augmentationsIn(path, after).text) return null;
    else felt.push(index);
  }
  return (await reachesAugmentation(ground, graph, build, felt)) ? null : JSON.stringify(seed);
}
