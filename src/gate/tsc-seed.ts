/** Fits the trunk's build information to a change, so that tsc checks again all that it must, and little else. */

import { basename, join, posix } from "node:path";
import { readText } from "../system/files.ts";
import { nameIn, programOf, SEED_FOLDER, versionOf, type BuildInfo } from "./build-info.ts";
import { Graph, readCache } from "./graph/graph.ts";
import { javascriptFacts } from "./graph/javascript.ts";
import { surfaceOf } from "./graph/surface.ts";
import { difference, MOST_COMPARED, type Ground } from "./ground.ts";
import { proofFolder } from "./has-proof.ts";
import { Misses, type Edited } from "./tsc-misses.ts";

/** The versions in which a bare file number among the diagnostics is known to mean "not yet checked". */
const KNOWN_FORMAT = /^(?:5\.[6-9]|6\.0)\./;

export interface Seed {
  text: string;
  /** Whether a run from it may have missed an error. Ask once that run has written its own build information. */
  misled: () => boolean;
}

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

/** Null when tsc must start cold: each such case is a change whose errors an incremental run misses. */
export async function fittedSeed(ground: Ground, name: string, copy: string): Promise<Seed | null> {
  const { gate, tree, proof } = ground;
  const given = proof && readCache<BuildInfo>(join(proofFolder(gate.home, gate.repository, proof.commit), name));
  if (!proof || !given) return null;
  const empty = { semanticDiagnosticsPerFile: [], affectedFilesPendingEmit: [], referencedMap: [], fileIdsList: [] };
  const seed = { ...empty, ...given } as Required<BuildInfo>;
  const { options } = given.program ?? given;
  // Under another name, tsc would work out the declarations of every file again.
  if (options) options.tsBuildInfoFile = `./${basename(copy)}`;
  const proved = programOf(given);
  const { changes, odd } = await difference(gate.git, proof.commit, tree);
  if (odd) return null;
  const mayFit = KNOWN_FORMAT.test(seed.version) && changes.size <= MOST_COMPARED;
  const felt: Edited[] = [];
  const graph = new Graph(ground.files, ground.facts);
  const misses = new Misses(ground.files, graph, given, proved);
  const importsOf = (path: string, text: string): string[] =>
    javascriptFacts(path, text).requests.flatMap(({ specifier }) => graph.resolve(path, specifier).targets);
  /** The imports that a file had before may find one of these now. */
  const mayBeFound = (target: string): boolean => changes.get(target)?.status === "added";
  for (const [path, { status }] of changes) {
    // tsc remembers which files a file imports, but not by which names, and not those that have no types.
    if (posix.basename(path) === "package.json") return null;
    if (status !== "modified" && /\.[cm]?jsx?$/.test(path) && !options?.allowJs) return null;
    const file = proved.get(nameIn(proved, path));
    if (!file) continue;
    const [before, after] = [(await gate.git.fileAt(proof.commit, path)) ?? "", readText(join(gate.dir, path))];
    if (misses.inPrivateUse({ path, before, after })) return null;
    const surface = mayFit && file.version === versionOf(before) ? surfaceOf(path, before) : null;
    const was = after !== null && surface !== null && surface === surfaceOf(path, after) && importsOf(path, before);
    if (was && !was.some(mayBeFound)) {
      checkAlone(seed, file.index, after);
      relink(seed, file.index, was, importsOf(path, after));
    } else felt.push({ path, before, after });
  }
  if (misses.inGenerated() || misses.inEdits(felt)) return null;
  const edited = new Set([...changes.keys()].map((path) => nameIn(proved, path)));
  const misled = (): boolean => {
    const written = readCache<BuildInfo>(copy);
    return !written || misses.inRun(programOf(written), edited);
  };
  return { text: JSON.stringify(seed), misled };
}
