/** Reads the file in which an incremental tsc keeps what it knows. */

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { isInstalled } from "../core/checks/reach/paths.ts";

/** Its paths are relative to it, so it has the same folder in every checkout. */
export const SEED_FOLDER = "node_modules/.cache";

type FileInfo = string | { version: string; signature?: unknown; affectsGlobalScope?: boolean };

export interface BuildInfo {
  version: string;
  fileNames?: string[];
  fileInfos?: FileInfo[];
  options?: {
    allowJs?: boolean;
    composite?: boolean;
    declaration?: boolean;
    isolatedDeclarations?: boolean;
    noUnusedLocals?: boolean;
    tsBuildInfoFile?: string;
  };
  fileIdsList?: number[][];
  /** Pairs of a file and the list of those that it imports. Both count from 1. */
  referencedMap?: [number, number][];
  semanticDiagnosticsPerFile?: unknown[];
  affectedFilesPendingEmit?: unknown[];
  /** Where versions before 5.6 keep the rest. */
  program?: BuildInfo;
}

export interface ProgramFile {
  index: number;
  version: string;
  isGlobal: boolean;
  imports: () => string[];
}

/** By path from the checkout, in the order in which tsc merges declarations. */
export type Program = ReadonlyMap<string, ProgramFile>;

/** As versions before 7 hash a file. */
export const versionOf = (text: string): string => createHash("sha256").update(text).digest("hex");

export function programOf(given: BuildInfo): Program {
  const { fileNames = [], fileInfos = [], fileIdsList = [], referencedMap = [] } = given.program ?? given;
  const paths = fileNames.map((name) => posix.join(SEED_FOLDER, name));
  const lists = new Map(referencedMap);
  return new Map(
    fileInfos.map((info, index): [string, ProgramFile] => {
      const { version, affectsGlobalScope = false } = typeof info === "object" ? info : { version: info };
      const imports = (): string[] =>
        (fileIdsList[(lists.get(index + 1) ?? 0) - 1] ?? []).map((id) => paths[id - 1] ?? "");
      return [paths[index] ?? "", { index, version, isGlobal: affectsGlobalScope, imports }];
    }),
  );
}

/** Where the disk ignores case, tsc writes names in lower case. */
export const nameIn = (program: Program, path: string): string => (program.has(path) ? path : path.toLowerCase());

/** A program's files that are in the checkout, but neither installed nor among those that git holds. */
export function generatedIn(program: Program, held: Iterable<string>): string[] {
  const names = new Set([...held].map((path) => nameIn(program, path)));
  return [...program.keys()].filter((name) => !names.has(name) && !isInstalled(name) && !name.startsWith("../"));
}
