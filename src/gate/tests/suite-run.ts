/** Asks one call of a test runner what it holds, runs an exact list of its files, and holds it to that list. */

import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import type { Env } from "../../core/environment.ts";
import { callsFor, type Batch } from "../../core/checks/reach/batches.ts";
import { addTo } from "../../core/checks/reach/modules.ts";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { runnerCall, type RunnerCall } from "../../core/checks/steps/tools.ts";
import { listed, unique } from "../../core/text.ts";
import { readText } from "../../system/files.ts";
import type { ShellResult } from "../../system/shell.ts";
import type { Ground } from "../ground.ts";
import {
  JOB_VARIABLE,
  TRACE_VARIABLE,
  type FileEnded,
  type Milestone,
  type RunnerJob,
  type TraceOrder,
} from "../hooks/job.ts";
import { runStep, stepEnvironment } from "../project.ts";
import { hook, installed, type Invocation, type Runner, type RunnerPlace } from "../runners/runner.ts";
import { RUNNERS } from "../runners/runners.ts";
import { cachesOf, keptCache } from "./cache.ts";

/** Stands for the checkout in a description, which other checkouts use too. */
export const ROOT = "\0root";
const LOOK_MS = 200;

export interface FilesRun {
  /** The runner exited well, and every file that was asked for reported a pass. */
  passed: boolean;
  output: string;
  results: { file: string; passed: boolean; ms: number; runs: number }[];
  /** Null when the run was red and its files do not account for that. */
  failed: string[] | null;
}

export interface RunOptions {
  /** Where the recorder writes, if it is to run. */
  traces?: string;
  onRed?: (file: string) => void;
  /** Settles when the build has ended. */
  built?: Promise<unknown>;
  /** Settles when no test runs at the base. Only a runner that takes batches waits for it. */
  alone?: Promise<unknown> | undefined;
}

export class SuiteRun {
  private readonly runner: Runner;
  readonly root: string;
  /** Set once a change is found that a cached transform would hide. */
  distrustsCache = false;

  private constructor(
    private readonly ground: Ground,
    readonly step: Step,
    private readonly call: RunnerCall,
    dir: string,
    readonly version: string,
  ) {
    this.runner = RUNNERS[call.runner];
    this.root = realpathSync(dir);
  }

  /** Null unless the step calls a runner that is installed, in a version that the gate drives. */
  static of(ground: Ground, step: Step, dir = ground.gate.dir): SuiteRun | null {
    const call = runnerCall(step);
    if (!call) return null;
    const { needs } = RUNNERS[call.runner];
    const version = needs ? (installed(join(dir, step.dir), needs.name)?.version ?? "") : "";
    const isOnPath = step.script !== null || step.env.npm_command === "exec";
    return !needs || (isOnPath && Number.parseInt(version) >= needs.major)
      ? new SuiteRun(ground, step, call, dir, version)
      : null;
  }

  get isRecorded(): boolean {
    return this.runner.isRecorded;
  }

  get takesBatches(): boolean {
    return this.runner.takesBatches === true;
  }

  /** Null when the runner cannot say, as when its config is broken. */
  async describe(): Promise<Suite | null> {
    const place = this.place();
    const ran = await this.invoke(place, this.runner.describe(place), { files: null });
    const found = ran.passed
      ? this.runner.suite(
          place,
          endedIn(place).map(({ file }) => file),
        )
      : null;
    if (!found?.tests?.length) return null;
    const own = (paths: string[] = []): string[] =>
      unique(paths.filter(isAbsolute).map((path) => relative(this.root, path))).filter(
        (path) => !/^\.\.\/|(?:^|\/)node_modules\//.test(path),
      );
    const tests = unique(found.tests.map((path) => relative(this.root, path))).toSorted();
    const loadsMore = /(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader)\b/.test(
      place.env.NODE_OPTIONS ?? "",
    );
    return {
      shared: false,
      checksTypes: false,
      foreign: null,
      ...found,
      whole:
        found.whole ??
        (loadsMore
          ? "NODE_OPTIONS loads code"
          : tests.some((test) => test.startsWith("../"))
            ? "it has tests outside the project"
            : null),
      tests,
      setup: own(found.setup),
      config: own(found.config),
      aliases: (found.aliases ?? []).map((alias) => ({
        ...alias,
        replacement: alias.replacement.replace(this.root, ROOT),
      })),
    };
  }

  run(files: readonly string[]): Promise<FilesRun> {
    return this.runBatches([{ files: [...files] }]);
  }

  /** A run of their own keeps the compiler, which reads everything, out of the trunk's record. */
  async runTypeTests(): Promise<Pick<FilesRun, "passed" | "output">> {
    const place = this.place();
    const { passed, output } = await this.invoke(place, this.runner.run(place, []), { files: [], typeTests: true });
    const ended = endedIn(place);
    return { passed: passed && ended.length > 0 && ended.every((file) => file.passed), output };
  }

  async runBatches(batches: readonly Batch[], options: RunOptions = {}): Promise<FilesRun> {
    const runs: FilesRun[] = [];
    const calls = this.runner.takesBatches ? [batches] : callsFor(batches, this.runner.mostFiles);
    for (const call of calls) runs.push(await this.runOnce(call, options));
    return {
      passed: runs.every(({ passed }) => passed),
      output: runs.map(({ output }) => output).join("\n"),
      results: runs.flatMap(({ results }) => results),
      failed: runs.every(({ failed }) => failed) ? runs.flatMap(({ failed }) => failed ?? []) : null,
    };
  }

  private async runOnce(given: readonly Batch[], { traces, onRed, built, alone }: RunOptions): Promise<FilesRun> {
    // The runner reads its config as it starts, so with nothing to do meanwhile it waits too.
    if (given[0]?.needsBuild) await built;
    const place = this.place();
    const files = given.flatMap((batch) => batch.files);
    const batches = given.map((batch) => ({ ...batch, files: batch.files.map((file) => join(this.root, file)) }));
    const absolute = batches.flatMap((batch) => batch.files);
    const mark = (milestone: Milestone, after: unknown): void =>
      void Promise.allSettled([after])
        .then(() => writeFileSync(join(place.folder, milestone), ""))
        // The folder is gone if the gate has ended first.
        .catch(() => null);
    mark("built", built);
    mark("alone", alone);
    const invocation = this.runner.run(place, absolute);
    const order: TraceOrder | null = traces ? { root: this.root, folder: traces } : null;
    if (order) invocation.preloads = [...(invocation.preloads ?? []), hook("recorder")];
    const told = new Set<string>();
    const tell = (): void => {
      for (const { file, passed } of endedIn(place))
        if (!passed && told.size < told.add(file).size) onRed?.(relative(this.root, file));
    };
    const looking = onRed && setInterval(tell, LOOK_MS);
    const env: Env = order ? { [TRACE_VARIABLE]: JSON.stringify(order) } : {};
    const ran = await this.invoke(place, invocation, { files: absolute, batches }, env).finally(() =>
      clearInterval(looking),
    );
    tell();

    const ends = new Map<string, FileEnded[]>();
    for (const ended of endedIn(place)) addTo(ends, relative(this.root, ended.file), ended);
    const results = files.map((file) => {
      const own = ends.get(file) ?? [];
      const ms = own.reduce((sum, ended) => sum + ended.ms, 0);
      return { file, passed: own.length > 0 && own.every(({ passed }) => passed), ms, runs: own.length };
    });
    const silent = results.filter(({ runs }) => runs === 0).map(({ file }) => file);
    const failed = results.filter(({ passed }) => !passed).map(({ file }) => file);
    const shortfall = silent.length > 0 ? `\n[The runner gave no result for ${listed(silent, 5)}.]` : "";
    const passed = ran.passed && failed.length === 0;
    return {
      passed,
      output: ran.output + shortfall,
      results,
      failed: silent.length > 0 || (!passed && failed.length === 0) ? null : failed,
    };
  }

  private place(): RunnerPlace {
    const { ground } = this;
    const { gate, scratch } = ground;
    const folder = mkdtempSync(join(scratch, "run-"));
    // The trunk's record must see every transform at work.
    const isKept = this.runner.takesCache && !gate.trunk && !this.distrustsCache;
    const cache = isKept ? keptCache(ground, this.root !== realpathSync(gate.dir)) : join(folder, "cache");
    return {
      call: this.call,
      cwd: join(this.root, this.step.dir),
      folder,
      cache,
      env: stepEnvironment(this.ground, this.root, this.step),
    };
  }

  /** Spares each of a runner's processes from compiling the runner again. Node checks every entry against its source. */
  private codeCache({ env }: RunnerPlace): Env {
    const { gate } = this.ground;
    const installs = join(gate.dir, "node_modules");
    // Cached code hides functions from coverage, and so from the trunk's record.
    const isWanted = this.runner.needs && !gate.trunk && !env.NODE_COMPILE_CACHE && existsSync(installs);
    return isWanted ? { NODE_COMPILE_CACHE: join(cachesOf(gate.dir), "code") } : {};
  }

  private invoke(
    place: RunnerPlace,
    { line, preloads = [] }: Invocation,
    job: RunnerJob,
    env: Env = {},
  ): Promise<ShellResult> {
    writeFileSync(join(place.folder, "job.json"), JSON.stringify(job));
    const options = [place.env.NODE_OPTIONS ?? [], preloads.map((path) => `--require ${JSON.stringify(path)}`)].flat();
    const own = {
      ...this.codeCache(place),
      ...env,
      [JOB_VARIABLE]: place.folder,
      ...(preloads.length > 0 && { NODE_OPTIONS: options.join(" ") }),
    };
    const log = job.files && this.root === realpathSync(this.ground.gate.dir) ? "tests" : undefined;
    return runStep(this.ground, this.step, { root: this.root, line, env: own, log });
  }
}

function endedIn({ folder }: RunnerPlace): FileEnded[] {
  const lines = (readText(join(folder, "ended.jsonl")) ?? "").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line) as FileEnded);
}

/** vitest keeps bundles and transforms there that can outlast the source they were made from. */
export function clearRunnerCaches({ gate, project }: Ground): void {
  for (const dir of project.packages.keys()) {
    for (const cache of [".vite/vitest", ".vitest-cache", ".experimental-vitest-cache"])
      rmSync(join(gate.dir, dir, "node_modules", cache), { recursive: true, force: true });
  }
}
