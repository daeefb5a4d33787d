/** Fits the trunk's build information to a change, so that tsc checks again all that it must, and little else. */

import { createHash } from "node:crypto";
import { join, posix } from "node:path";
import { readText } from "../system/files.ts";
import { readCache } from "./graph/graph.ts";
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

/** Null when tsc must start cold. */
export async function fittedSeed({ gate, tree, proof }: Ground, name: string): Promise<string | null> {
  const given = proof && readCache<BuildInfo>(join(proofFolder(gate.home, gate.repository, proof.commit), name));
  if (!proof || !given) return null;
  const seed = { semanticDiagnosticsPerFile: [], affectedFilesPendingEmit: [], ...given } as Required<BuildInfo>;
  const { fileNames = [], fileInfos = [] } = given.program ?? given;
  const indexes = new Map(fileNames.map((file, index) => [posix.join(SEED_FOLDER, file), index]));
  const { changes } = await difference(gate.git, proof.commit, tree);
  const mayFit = KNOWN_FORMAT.test(seed.version) && changes.size <= MOST_COMPARED;
  for (const path of changes.keys()) {
    // Where the disk ignores case, tsc writes names in lower case.
    const index = indexes.get(path) ?? indexes.get(path.toLowerCase());
    if (index === undefined) continue;
    const info = fileInfos[index];
    const [before, after] = [(await gate.git.fileAt(proof.commit, path)) ?? "", readText(join(gate.dir, path)) ?? ""];
    const isAsProved = (typeof info === "object" ? info.version : info) === versionOf(before);
    const surface = isAsProved && mayFit ? surfaceOf(path, before) : null;
    if (surface !== null && surface === surfaceOf(path, after)) checkAlone(seed, index, after);
    // When a file ceases to declare globals, tsc does not look again at those that used them.
    else if ((typeof info === "object" && info.affectsGlobalScope) || /\bas\s+namespace\b/.test(before)) return null;
  }
  return JSON.stringify(seed);
}
