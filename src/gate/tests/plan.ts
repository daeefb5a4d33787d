/** Gathers the evidence on which test files are chosen, and on the trunk, records it. */

import { statSync } from "node:fs";
import { join } from "node:path";
import { isDoc, isSource, isToolSetting, RUNNER_PARTS } from "../../core/checks/reach/paths.ts";
import { proofFrom, type Trace } from "../../core/checks/reach/proof.ts";
import type { Change, Evidence, Suite } from "../../core/checks/reach/evidence.ts";
import { openTests, reasonForAll, selectAll, selectTests, type Selection } from "../../core/checks/reach/select.ts";
import { namesIn, readText } from "../../system/files.ts";
import { filesOf, Graph, readCache, type Files } from "../graph/graph.ts";
import { stepKey, weighChanges, type Ground } from "../ground.ts";
import { outputsIn, stateOf, type ProvedSuite } from "../proof.ts";
import { ROOT, type FilesRun, type SuiteRun } from "./suite-run.ts";

export interface SuitePlan {
  suite: Suite;
  selection: Selection;
  durations: ReadonlyMap<string, number>;
  /** The files were chosen by what the trunk saw them do, and not by their imports alone. */
  isRecorded?: boolean;
  /** The checkout's tree when the plan was made. */
  tree: string;
}

const OWN_JSX = /[iI]mportSource["']?\s*:\s*(?!["'](?:p?react|solid-js|vue|@emotion\/react)["'])\S/;

const COMPUTED_LOAD =
  /\b(?:require(?:\.resolve)?|import)\((?!\s*(?:["'][^"']*["']\s*)?\))|[=:,(]\s*require\s*[;,)]|\bcreateRequire\b/;

function remembered(isSo: (path: string) => boolean): (path: string) => boolean {
  const answers = new Map<string, boolean>();
  return (path) => answers.get(path) ?? answers.set(path, isSo(path)).get(path) ?? true;
}

function graphOf({ facts }: Ground, files: Files, suite: Suite, changes: ReadonlyMap<string, Change>): Graph {
  const paths = [...files.blobs.keys()];
  const configs = [
    ...suite.config,
    ...paths.filter((path) => /(?:^|\/)(?:tsconfig[^/]*\.json|\.babelrc|\.swcrc)$/.test(path)),
  ];
  const gone = new Set([...changes].filter(([, { status }]) => status === "deleted").map(([path]) => path));
  return new Graph({ ...files, gone }, facts, {
    aliases: suite.aliases.map((alias) => ({ ...alias, replacement: alias.replacement.replace(ROOT, files.root) })),
    hasOwnJsx: configs.some((path) => OWN_JSX.test(readText(join(files.root, path)) ?? "")),
  });
}

/** Plans the suites of one check, which may explain each other's changes. */
export class Planner {
  private readonly weighed = new Map<string, ReturnType<typeof weighChanges>>();
  private readonly descriptions = new Map<SuiteRun, Promise<Suite | null>>();

  constructor(
    private readonly ground: Ground,
    private readonly runs: readonly SuiteRun[],
    private readonly tree: string,
  ) {}

  /** Null when the runner cannot be asked, and the step must run as written. */
  async plan(run: SuiteRun): Promise<SuitePlan | null> {
    const { ground, tree } = this;
    const proved = ground.proof?.suites[stepKey(run.step)];
    const durations = new Map(Object.entries(proved?.durations ?? {}));
    const filesNow = async (): Promise<Files> => ({
      ...(tree === ground.tree ? ground.files : await filesOf(ground.gate.git, tree)),
      root: run.root,
    });
    const all = async (why: string, distrustsCache = true): Promise<SuitePlan | null> => {
      run.distrustsCache = distrustsCache;
      const suite = await this.describe(run);
      if (!suite) return null;
      const selection = selectAll(suite, suite.whole ?? why);
      if (!suite.foreign && !suite.whole) {
        const code = graphOf(ground, await filesNow(), suite, new Map()).include([...suite.tests, ...suite.setup]);
        selection.open = openTests({ suite, code, proof: null });
      }
      return { suite, selection, durations, tree };
    };
    if (ground.doubt) return all(ground.doubt);
    if (proved && proved.version !== run.version) return all("the trunk was proved with another version of the runner");
    // git may have thrown away a tree that no commit holds.
    const weighed = await this.weigh(proved?.tree ?? ground.base).catch(() => null);
    if (!weighed) return all("what the trunk proved is gone");
    const { changes, odd } = weighed;
    if (odd) return all(`${odd} is a link or a submodule, or its mode changed`);

    const files = await filesNow();
    const suite = proved && hasSameTests(proved.suite, files, changes) ? proved.suite : await this.describe(run);
    if (!suite || suite.whole) return all("");
    // A runner puts these in place of other modules, by name.
    const mocks = [...files.blobs.keys()].filter((path) => /(?:^|\/)__mocks__\//.test(path));
    const setup = [...suite.setup, ...mocks];
    const proof = proved?.record ?? null;
    const loaded = Object.keys(proof?.loads ?? {}).filter((path) => files.blobs.has(path));
    const code = graphOf(ground, files, suite, changes).include([...suite.tests, ...setup, ...suite.config, ...loaded]);
    const elsewhere = proof ? [] : await this.otherGraphs(run, files, changes);
    const evidence: Evidence = {
      suite: { ...suite, setup },
      code,
      changes,
      proof,
      stale: Object.entries(proved?.states ?? {}).flatMap(([path, state]) =>
        stateOf(run.root, path) === state ? [] : path,
      ),
      variables: ground.variables,
      isKnownElsewhere: (path) => elsewhere.some((graph) => graph.paths.has(path)),
    };
    const selection = selectTests(evidence);
    ground.facts.save();
    // Settings name the cache, so they cannot leave it stale. Any other reason to run everything might.
    const besideSettings = new Map([...changes].filter(([path]) => !isToolSetting(path)));
    // ts-jest keeps a file's pass for as long as its nearest imports stay the same.
    const distrustsCache =
      suite.foreign !== null ||
      suite.checksTypes ||
      (!!selection.everything && !!reasonForAll({ ...evidence, changes: besideSettings }));
    if (selection.everything) return all(selection.everything, distrustsCache);
    run.distrustsCache = distrustsCache;
    return { suite, selection, durations, tree, isRecorded: proof !== null };
  }

  private describe(run: SuiteRun): Promise<Suite | null> {
    if (!this.descriptions.has(run)) this.descriptions.set(run, run.describe());
    return this.descriptions.get(run) ?? Promise.resolve(null);
  }

  private weigh(from: string): ReturnType<typeof weighChanges> {
    const weighed = this.weighed.get(from) ?? weighChanges(this.ground.gate.git, from, this.tree);
    this.weighed.set(from, weighed);
    return weighed;
  }

  private readonly graphs = new Map<SuiteRun, Graph>();

  private async otherGraphs(own: SuiteRun, files: Files, changes: ReadonlyMap<string, Change>): Promise<Graph[]> {
    for (const run of this.runs.filter((other) => other !== own && !this.graphs.has(other))) {
      const suite = await this.describe(run);
      if (suite) this.graphs.set(run, graphOf(this.ground, files, suite, changes).include(suite.tests));
    }
    return [...this.graphs.values()];
  }
}

/** Whether the runner would list the test files that it listed on the trunk, so that it need not be asked. */
function hasSameTests(
  { tests, foreign }: Suite,
  { root, blobs }: Files,
  changes: ReadonlyMap<string, Change>,
): boolean {
  const keepsList = ([path, { status }]: [string, Change]): boolean =>
    isDoc(path) ? !foreign : status === "modified" && !readText(join(root, path))?.includes("import.meta.vitest");
  return tests.every((test) => blobs.has(test)) && [...changes].every(keepsList);
}

/** What the trunk's run of a suite proves. `began` is when it started, by the clock that stamps files. */
export async function provedSuite(
  ground: Ground,
  run: SuiteRun,
  { suite, tree }: SuitePlan,
  { results }: FilesRun,
  recording: { traces: string; began: number } | null,
): Promise<ProvedSuite> {
  const { root, version } = run;
  const files = { ...(await filesOf(ground.gate.git, tree)), root };
  const traces = recording
    ? namesIn(recording.traces).flatMap((name) => readCache<Trace>(join(recording.traces, name)) ?? [])
    : [];
  const isFresh = (path: string): boolean => {
    const state = stateOf(root, path);
    return state !== "absent" && state !== "folder" && statSync(join(root, path)).mtimeMs >= (recording?.began ?? 0);
  };
  const loadsByName = (path: string): boolean =>
    isSource(path) && !RUNNER_PARTS.test(path) && COMPUTED_LOAD.test(readText(join(root, path)) ?? "");
  const inspector = { isFresh: remembered(isFresh), loadsByName: remembered(loadsByName) };
  const isWhole = traces.some(({ test }) => test) && traces.some(({ test, parent }) => !test && !parent);
  const record =
    isWhole || (traces.some(({ test }) => test) && !version) ? proofFrom(traces, results, inspector) : null;
  const inputs = record ? [...Object.keys(record.loads), ...Object.keys(record.reads), ...record.shared] : [];
  const states = Object.fromEntries(
    inputs.filter((path) => !files.blobs.has(path)).map((path) => [path, stateOf(root, path)]),
  );
  const readsOutput = outputsIn(states, files.blobs).length > 0;
  // Later gates find every blob already read.
  graphOf(ground, files, suite, new Map()).include([...suite.tests, ...suite.setup, ...suite.config]);
  ground.facts.save();
  return {
    suite,
    tree,
    version,
    durations: Object.fromEntries(results.map(({ file, ms }) => [file, ms])),
    record,
    states,
    needsOutput: !record || readsOutput || tree !== ground.tree,
  };
}
