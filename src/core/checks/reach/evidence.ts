/** What is known when test files are chosen, and the questions that can be asked of it. */

import type { Edit } from "./edit.ts";
import { closure, type Module } from "./modules.ts";
import { isSealed, isSource } from "./paths.ts";
import { isIdle, type SuiteProof } from "./proof.ts";
import type { Code } from "./spread.ts";

/** One call of a test runner, as the runner describes it. Paths are relative to the checkout. */
export interface Suite {
  tests: string[];
  /** Loaded with every test file. */
  setup: string[];
  /** Loaded by the runner itself. */
  config: string[];
  aliases: { pattern: string; flags: string; replacement: string }[];
  /** Test files share a process. */
  shared: boolean;
  /** Each test file has modules of its own, but Node's are those that the last one left. */
  sharesNode?: boolean;
  /** Its compiler checks types, so that an edit to types alone can fail a test. */
  checksTypes: boolean;
  /** Besides `tests`, it has files that a compiler checks together with the whole project. */
  hasTypeTests?: true;
  /** Its projects resolve or compile differently, so an import that works in one may fail in another. */
  mixed?: boolean;
  /** A plugin, transform or resolver that may link files in ways that the graph does not show. */
  foreign: string | null;
  /** Why only the command as written will do. */
  whole: string | null;
}

export interface Change {
  status: "added" | "deleted" | "modified";
  /** For a source file that was modified. */
  edit?: Edit;
  /** JSON that no compiler takes its settings from, so that a proof shows all who read it. */
  isData?: boolean;
  /** As it was, it may have left something for other files in its process that it now does not. */
  mayHaveShared?: boolean;
}

export interface Evidence {
  suite: Suite;
  /** Holds all that the suite's files import. */
  code: Code & { paths: ReadonlySet<string> };
  changes: ReadonlyMap<string, Change>;
  proof: SuiteProof | null;
  /** The proof's inputs outside git that are no longer as it saw them. */
  stale: readonly string[];
  /** Environment variables that differ from the proof's. */
  variables: ReadonlySet<string>;
  /** Whether another suite of the same check imports this path. */
  isKnownElsewhere: (path: string) => boolean;
}

export const isBlind = ({ blind, edges }: Module): boolean =>
  blind === true || edges.some(({ kind, outside }) => kind !== "types" && outside === "unresolved");

/** Whether a file can depend on something that no import shows. */
export const isOpen = (module: Module, isHarmless = isSealed): boolean =>
  isBlind(module) ||
  module.reads === true ||
  module.edges.some(
    ({ kind, outside, specifier, targets }) =>
      kind !== "types" &&
      (outside === "ignored" ||
        (outside !== undefined && !isHarmless(specifier)) ||
        // A style sheet or a component can import more.
        targets.some((path) => !isSource(path) && !path.endsWith(".json") && !/\?(?:raw|url)$/.test(specifier))),
  );

export type ReachEvidence = Pick<Evidence, "suite" | "code" | "proof">;

/** The graph, asked in terms of test files. */
export class Reach {
  private readonly tests: Set<string>;

  constructor(private readonly evidence: ReachEvidence) {
    this.tests = new Set(evidence.suite.tests);
  }

  /** All that loading these files may load. */
  below(paths: Iterable<string>): Set<string> {
    const { code, suite } = this.evidence;
    return closure(paths, (path) =>
      code.module(path).edges.flatMap(({ kind, targets }) => (kind === "types" && !suite.checksTypes ? [] : targets)),
    );
  }

  /** The test files that import any of these, each with the value of one that it imports. */
  above(from: ReadonlyMap<string, string>): Map<string, string> {
    const { code, suite } = this.evidence;
    const reached = new Map(from);
    for (const [path, value] of reached) {
      for (const { path: importer, edge } of code.importers(path))
        if (!reached.has(importer) && (edge.kind !== "types" || suite.checksTypes)) reached.set(importer, value);
    }
    const forAll = suite.setup.map((path) => reached.get(path)).find((value) => value !== undefined);
    if (forAll !== undefined) return new Map(suite.tests.map((test) => [test, reached.get(test) ?? forAll]));
    return new Map([...reached].filter(([path]) => this.tests.has(path)));
  }

  /** The test files that the proof saw load a path, less those that it saw leave one of these functions alone. */
  recorded(path: string, functions: readonly string[] = []): string[] {
    const { proof } = this.evidence;
    const groups = proof && Object.hasOwn(proof.loads, path) ? (proof.loads[path] ?? []) : [];
    return this.named(groups.flatMap(({ idle, tests }) => (functions.some((name) => isIdle(idle, name)) ? [] : tests)));
  }

  readers(path: string): string[] {
    const { proof } = this.evidence;
    return this.named(proof && Object.hasOwn(proof.reads, path) ? (proof.reads[path] ?? []) : []);
  }

  /** By the graph or by the proof. */
  loaders(from: ReadonlyMap<string, string>): Map<string, string> {
    const found = this.above(from);
    for (const [path, value] of from)
      for (const test of this.recorded(path)) if (!found.has(test)) found.set(test, value);
    return found;
  }

  /** The test files that load a file of which `isSo` holds, each with that file. */
  through(isSo: (module: Module) => boolean): Map<string, string> {
    const { code } = this.evidence;
    return this.loaders(new Map([...code.paths].filter((path) => isSo(code.module(path))).map((path) => [path, path])));
  }

  private named(indexes: readonly number[]): string[] {
    return indexes.flatMap((index) => this.evidence.proof?.tests[index]?.file ?? []).filter((t) => this.tests.has(t));
  }
}
