/** Reads what a repository declares, at a commit or in a folder, and keeps the config that a person accepted for it. */

import { join } from "node:path";
import { parseConfig, type Declarations } from "../core/config.ts";
import { parseJsonFile } from "../core/json-file.ts";
import { CONFIG_FILE } from "../core/names.ts";
import type { Repository } from "../core/trunk.ts";
import { readJson } from "../system/files.ts";
import type { Git } from "../system/git.ts";
import { writeJson } from "../system/write.ts";
import type { Home } from "./home.ts";
import { readWritten } from "./written.ts";

export interface Manifest {
  scripts?: Record<string, unknown>;
  wayari?: unknown;
  [key: string]: unknown;
}

export function parseManifest(text: string | null, where = ""): Manifest {
  return (parseJsonFile(text ?? "", `package.json${where}`, "bad-config", "wayari init") ?? {}) as Manifest;
}

/** `where` and `configWhere` say, in an error, which copy of each file is meant. */
export function declarationsOf(
  manifestText: string | null,
  configText: string | null,
  where: string,
  configWhere = where,
): Declarations {
  const manifest = parseManifest(manifestText, where);
  const inManifest = parseConfig(manifest.wayari ?? {}, `"wayari" in package.json${where}`);
  const source = `${CONFIG_FILE}${configWhere}`;
  const inFile = parseConfig(parseJsonFile(configText ?? "", source, "bad-config", "wayari init"), source);
  const scripts = Object.entries(manifest.scripts ?? {}).filter(
    (entry): entry is [string, string] => typeof entry[1] === "string",
  );
  return {
    config: { ...inManifest, ...inFile, checks: { ...inManifest.checks, ...inFile.checks } },
    scripts: Object.fromEntries(scripts),
  };
}

export function declarationsIn(dir: string): Declarations {
  return declarationsOf(readWritten(join(dir, "package.json")), readWritten(join(dir, CONFIG_FILE)), "");
}

/** A wayari.json that a person accepted, and the trunk's own at that moment. */
interface Accepted {
  text: string;
  replaces: string | null;
}

const acceptedPath = (home: Home, repository: Repository): string => home.repository(repository, "accepted.json");

export function acceptConfig(home: Home, repository: Repository, accepted: Accepted): void {
  writeJson(acceptedPath(home.create(), repository), accepted);
}

export interface TrunkDeclarations extends Declarations {
  /** The accepted wayari.json that counts as the trunk's until a pull request has carried it there. */
  carried: string | null;
  /** The indent of the repository's JSON files. */
  indent: string;
}

interface TrunkFiles extends Omit<TrunkDeclarations, keyof Declarations> {
  manifest: string | null;
  committed: string | null;
}

/** By repository. Nearly every effect asks, and a commit never changes. */
const lastRead = new Map<string, { commit: string; texts: [string | null, string | null] }>();

/** The texts that a commit of the trunk, given by its id, declares itself in, valid or not. */
export async function trunkFiles(home: Home, repository: Repository, git: Git, commit: string): Promise<TrunkFiles> {
  const last = lastRead.get(repository.commonDir);
  const texts =
    last?.commit === commit
      ? last.texts
      : await Promise.all([git.fileAt(commit, "package.json"), git.fileAt(commit, CONFIG_FILE)]);
  lastRead.set(repository.commonDir, { commit, texts });
  const [manifest, committed] = texts;
  const accepted = readJson<Accepted>(acceptedPath(home, repository));
  const carried = accepted && accepted.replaces === committed && accepted.text !== committed ? accepted.text : null;
  const indent = /^(\t| {2,4})"/m.exec(manifest ?? committed ?? "")?.[1] ?? "  ";
  return { manifest, committed, carried, indent };
}

/** What a commit of the trunk declares. */
export async function trunkDeclarations(
  home: Home,
  repository: Repository,
  git: Git,
  commit: string,
): Promise<TrunkDeclarations> {
  const { manifest, committed, carried, indent } = await trunkFiles(home, repository, git, commit);
  return { ...declarationsOf(manifest, carried ?? committed, " on the trunk"), carried, indent };
}
