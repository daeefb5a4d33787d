/** What a gate knows before it runs anything: the checkout's files, how they differ from the trunk, and what the trunk proved. */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dirtyPaths } from "../checkout/unsaved.ts";
import { compareOutlines } from "../core/checks/reach/edit.ts";
import { isRecord, isSource, isToolSetting } from "../core/checks/reach/paths.ts";
import type { Change } from "../core/checks/reach/evidence.ts";
import type { Step } from "../core/checks/steps/steps.ts";
import type { Project } from "../core/checks/steps/workspaces.ts";
import { short } from "../core/text.ts";
import { readText } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import type { RunningGate } from "./gate.ts";
import { FactsCache, filesOf, outlineOf, type Files } from "./graph/graph.ts";
import { javascriptFacts } from "./graph/javascript.ts";
import { projectOf } from "./project.ts";
import {
  compareSurroundings,
  findProof,
  lastTrunkAnswer,
  surroundingsOf,
  type Proof,
  type TrunkAnswer,
} from "./proof.ts";

/** Past this many, edits are not compared, and each counts for all that load its file. */
export const MOST_COMPARED = 300;

export interface Ground {
  gate: RunningGate;
  /** A folder that goes when the gate ends. */
  scratch: string;
  /** The merge base with the trunk. */
  base: string;
  tree: string;
  files: Files;
  project: Project;
  /** Against the base. */
  changed: ReadonlyMap<string, Change>;
  facts: FactsCache;
  proof: Proof | null;
  trunkAnswer: TrunkAnswer | null;
  /** The variables that differ from the proof's. */
  variables: ReadonlySet<string>;
  /** Why nothing may be left out, if so. */
  doubt: string | null;
  /** What a trunk gate gathers for its proof. */
  found: { suites: Proof["suites"]; seeds: string };
}

export const stepKey = ({ dir, written, env }: Step): string => fingerprint(JSON.stringify([dir, written, env]));

interface Difference {
  changes: Map<string, Change>;
  /** A link, a submodule or a file's mode that changed. */
  odd: string | null;
}

export async function difference(git: Git, from: string, to: string): Promise<Difference> {
  const fields = await git.entries(["diff-tree", "-r", "-z", "--no-renames", from, to]);
  const found: Difference = { changes: new Map(), odd: null };
  for (let at = 0; at < fields.length; at += 2) {
    const [before, after, , , letter] = (fields[at] ?? "").slice(1).split(" ");
    const path = fields[at + 1] ?? "";
    found.changes.set(path, { status: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified" });
    if (/\b1[26]0000/.test(`${before} ${after}`) || (letter === "M" && before !== after)) found.odd ??= path;
  }
  return found;
}

function mayHaveShared(path: string, before: string, after: string): boolean {
  const { leaks, blind, reads, requests } = javascriptFacts(path, before);
  const kept = new Set(javascriptFacts(path, after).requests.map(({ specifier }) => specifier));
  return (leaks ?? blind ?? reads) || requests.some(({ kind, specifier }) => kind !== "types" && !kept.has(specifier));
}

/** How the checkout, whose tree is `to`, differs from `from`, with each edit to a source file weighed. */
export async function weighChanges(git: Git, from: string, to: string): Promise<Difference> {
  const found = await difference(git, from, to);
  const isWeighed = (path: string, status: Change["status"]): boolean =>
    path.endsWith(".json") ? !isRecord(path) : status === "modified" && isSource(path);
  const edited = [...found.changes].filter(([path, { status }]) => isWeighed(path, status));
  for (const [path, change] of edited.length > MOST_COMPARED ? [] : edited) {
    const [before, after] = [await git.fileAt(from, path), readText(join(git.dir, path))];
    if (!isSource(path)) change.isData = !/"(?:compilerOptions|extends)"/.test(`${before}${after}`);
    else {
      change.edit = compareOutlines(outlineOf(path, before), outlineOf(path, after));
      change.mayHaveShared = change.edit.kind !== "comments" && mayHaveShared(path, before ?? "", after ?? "");
    }
  }
  return found;
}

export const changesSettings = ({ changed }: Ground): boolean => [...changed.keys()].some(isToolSetting);

/** A submodule with edits of its own, which no tree shows. */
async function editedSubmodule(git: Git, { blobs }: Files): Promise<string | undefined> {
  const isSubmodule = (path: string): boolean => blobs.get(path)?.startsWith("160000") === true;
  if (![...blobs.keys()].some(isSubmodule)) return undefined;
  return (await dirtyPaths(git)).find(({ path }) => isSubmodule(path))?.path;
}

export async function surveyGround(gate: RunningGate, scratch: string, base: string, tree: string): Promise<Ground> {
  const { git, home, repository } = gate;
  const [files, { changes }, proof, now, flags] = await Promise.all([
    filesOf(git, tree),
    difference(git, base, tree),
    gate.trunk ? null : findProof(gate, base),
    surroundingsOf(gate),
    git.entries(["ls-files", "-v", "-z"]),
  ]);
  const compared = proof && compareSurroundings(proof, now);
  const trunkAnswer = lastTrunkAnswer(gate);
  const hidden = flags.find((row) => /^[a-zS]/.test(row))?.slice(2);
  const submodule = await editedSubmodule(git, files);
  const doubts = [
    gate.trunk && "this is the trunk gate",
    gate.full && "it was asked for in full",
    changes.size === 0 && "the checkout does not differ from the trunk",
    hidden && `git is told to overlook ${hidden}`,
    submodule && `the submodule ${submodule} has uncommitted changes`,
    trunkAnswer &&
      Object.values(trunkAnswer.verdicts).includes("fail") &&
      `the trunk was red at ${short(trunkAnswer.commit)}`,
    compared?.doubt,
  ];
  const seeds = join(scratch, "seeds");
  mkdirSync(seeds);
  writeFileSync(join(scratch, "began"), "");
  return {
    gate,
    scratch,
    base,
    tree,
    files,
    project: projectOf(files, gate.env),
    changed: changes,
    facts: new FactsCache(home.repository(repository, "graph.json")),
    proof,
    trunkAnswer,
    variables: compared?.variables ?? new Set(),
    doubt: doubts.find((doubt): doubt is string => typeof doubt === "string") ?? null,
    found: { suites: {}, seeds },
  };
}
