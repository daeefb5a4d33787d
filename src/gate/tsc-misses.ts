/** Knows the changes whose errors an incremental tsc misses, because they show in files that import nothing that changed. */

import { join } from "node:path";
import { addTo, closure } from "../core/checks/reach/modules.ts";
import { isInstalled } from "../core/checks/reach/paths.ts";
import { readText } from "../system/files.ts";
import { generatedIn, nameIn, versionOf, type BuildInfo, type Program } from "./build-info.ts";
import { augmentationsIn, type Augmentations } from "./graph/augmentations.ts";
import { exportsOf } from "./graph/exports.ts";
import type { Files, Graph } from "./graph/graph.ts";

/** tsc imports these by itself, and from version 7 on keeps no note of who needs them. */
const IMPLIED = /\b(?:jsx|tslib)\b(?!$)/;

const INDEXED = /\[\s*["'`]([\w$]+)["'`]\s*\]/g;
const PRIVATE = /\bprivate\s+(?:(?:static|override|readonly|accessor|async|get|set)\s+)*\*?([\w$]+)/g;

export interface Edited {
  path: string;
  before: string;
  /** Null when it was deleted. */
  after: string | null;
}

export class Misses {
  /** The path that git knows, for each of tsc's names. */
  private readonly held: Map<string, string>;
  /** A declaration may name a package's type through any file in the program that exports it. */
  private readonly namesTypes: boolean;
  private readonly isNative: boolean;
  private readonly findsUnused: boolean;

  constructor(
    private readonly files: Files,
    private readonly graph: Graph,
    seed: BuildInfo,
    private readonly proved: Program,
  ) {
    const {
      declaration,
      composite,
      isolatedDeclarations,
      noUnusedLocals = false,
    } = (seed.program ?? seed).options ?? {};
    this.held = new Map([...files.blobs.keys()].map((path) => [nameIn(proved, path), path]));
    this.namesTypes = Boolean(declaration || composite) && !isolatedDeclarations;
    this.findsUnused = noUnusedLocals;
    this.isNative = Number.parseInt(seed.version) >= 7;
  }

  /** Whether a generated file is not as the trunk had it. A run would show that too, but only to be made again. */
  inGenerated(): boolean {
    return generatedIn(this.proved, this.held.values()).some((name) => {
      const text = this.isNative ? null : readText(join(this.files.root, name));
      // A declaration file's hash leaves out the name of its source map.
      return text !== null && !text.includes("sourceMappingURL") && versionOf(text) !== this.proved.get(name)?.version;
    });
  }

  /** Another file's `a["name"]` counts as a use of a private member, and tsc does not look at the class when that goes. */
  inPrivateUse({ before, after }: Edited): boolean {
    const indexed = (text: string | null): string[] => [...(text ?? "").matchAll(INDEXED)].map(([, name = ""]) => name);
    const kept = new Set(indexed(after));
    const lost = new Set(this.findsUnused ? indexed(before).filter((name) => !kept.has(name)) : []);
    const declaresOne = (name: string): boolean =>
      [...(readText(join(this.files.root, name)) ?? "").matchAll(PRIVATE)].some(([, member = ""]) => lost.has(member));
    return lost.size > 0 && [...this.proved.keys()].some((name) => this.held.has(name) && declaresOne(name));
  }

  /** Whether tsc could miss an error from these edits, which importers may feel. */
  inEdits(edits: readonly Edited[]): boolean {
    const names = edits.map(({ path }) => nameIn(this.proved, path));
    // When a file ceases to declare globals, tsc does not look again at those that used them.
    if (names.some((name) => this.proved.get(name)?.isGlobal)) return true;
    if (
      edits.some(({ path, before, after }) => augmentationsIn(path, before).text !== augmentationsIn(path, after).text)
    )
      return true;
    const reached = this.reached(this.proved, names);
    if (this.changesMeaning(reached, names)) return true;
    // An augmentation adds to whatever its module exports under that name.
    const added = new Set([...reached.values()].flatMap(({ adds = [] }) => adds));
    if (added.size === 0 && !this.namesTypes) return false;
    return edits.some(({ path, before, after }) => {
      const [was, now] = [exportsOf(path, before), exportsOf(path, after ?? "")];
      const [lost, gained] = [[...was].filter(([key]) => !now.has(key)), [...now].filter(([key]) => !was.has(key))];
      return (
        (this.namesTypes && lost.some(([, { from }]) => /^[^.]/.test(from))) ||
        (added.size > 0 && [...lost, ...gained].some(([, { name }]) => name === "*" || added.has(name)))
      );
    });
  }

  /** The same for what only a run can show: the program that it found, beside the trunk's. */
  inRun(found: Program, edited: ReadonlySet<string>): boolean {
    const told = this.proved;
    const [left, joined] = [
      [...told.keys()].filter((name) => !found.has(name)),
      [...found.keys()].filter((name) => !told.has(name)),
    ];
    if (this.namesTypes && left.some(isInstalled)) return true;
    if ([...left, ...joined].some((name) => this.augmentations(name).text !== "")) return true;
    const [was, now] = [
      [...told.keys()].filter((name) => found.has(name)),
      [...found.keys()].filter((name) => told.has(name)),
    ];
    // Git cannot say what such a file held before.
    if (was.some((name) => !edited.has(name) && told.get(name)?.version !== found.get(name)?.version)) return true;

    // The later of two merged declarations has its overloads tried first.
    const differs = (name: string, at: number): boolean => name !== now[at];
    const [first, last] = [was.findIndex(differs), was.findLastIndex(differs) + 1];
    const merges = (name: string): boolean =>
      found.get(name)?.isGlobal || Boolean(this.augmentations(name).adds?.length);
    const merging = new Set(was.slice(first, last).filter(merges));
    if ([...merging].join() !== now.filter((name) => merging.has(name)).join()) return true;

    // An old import may now mean a new file.
    const fresh = new Set(joined);
    const turned =
      fresh.size > 0
        ? now.filter(
            (name) =>
              !edited.has(name) &&
              found
                .get(name)
                ?.imports()
                .some((one) => fresh.has(one)),
          )
        : [];
    const reached = this.reached(found, turned);
    return this.changesMeaning(reached, turned) || [...reached.values()].some(({ adds }) => adds?.length);
  }

  private augmentations(name: string): Augmentations {
    return augmentationsIn(name, readText(join(this.files.root, name)));
  }

  /** What these files, and the repository's that import them at any depth, add to others. */
  private reached(program: Program, from: readonly string[]): Map<string, Augmentations> {
    if (from.length === 0) return new Map();
    const importers = new Map<string, string[]>();
    for (const [name, { imports }] of program) for (const one of imports()) addTo(importers, one, name);
    const names = [...closure(from, (name) => importers.get(name) ?? [])];
    return new Map(names.filter((name) => !isInstalled(name)).map((name) => [name, this.augmentations(name)]));
  }

  private changesMeaning(reached: ReadonlyMap<string, Augmentations>, from: readonly string[]): boolean {
    const { graph, held } = this;
    // tsc also links a file to all that augment what it imports, which would tie nearly any edit to any augmentation.
    const changed = new Set(from.map((name) => held.get(name) ?? name));
    const mayImportChange = (path: string): boolean =>
      [...closure([path], (one) => graph.module(one).edges.flatMap(({ targets }) => targets))].some(
        (one) =>
          changed.has(one) ||
          graph.module(one).edges.some(({ outside }) => outside === "unresolved" || outside === "ignored"),
      );
    return [...reached].some(
      ([name, { namesOwn, namesOther }]) =>
        (this.isNative && IMPLIED.test(name)) || namesOther || (namesOwn && mayImportChange(held.get(name) ?? name)),
    );
  }
}
