/**
 * Runs a gate's checks, together where that cannot change what they find.
 *
 * The order that they must agree with is typecheck, build, tests, then the repository's own.
 */

import { addsTests, cautionsFor } from "../core/checks/cautions.ts";
import { isCanonical, type Check, type RunnableCheck } from "../core/checks/checks.ts";
import { excerpt } from "../core/excerpt.ts";
import { closure } from "../core/checks/reach/modules.ts";
import { stepsOf, type Step } from "../core/checks/steps/steps.ts";
import { canNarrow, checksSyntax, onlyReads, runnerCall } from "../core/checks/steps/tools.ts";
import { count } from "../core/text.ts";
import type { CheckResult, GateResult } from "../core/checks/verdict.ts";
import { workingTree } from "../system/git-commits.ts";
import { coreCount } from "../system/machine.ts";
import { EXCERPT_CHARACTERS } from "../system/shell.ts";
import {
  editedBuildScript,
  hasBuiltTests,
  isAnyFresh,
  lastBuildRewroteCode,
  noteRewrittenCode,
  runOnGivenFiles,
} from "./build-effects.ts";
import { Graph } from "./graph/graph.ts";
import { changesSettings, stepKey, type Ground } from "./ground.ts";
import { outputImportsOf, type OutputImports } from "./output-imports.ts";
import { stampOfInputs } from "./proof.ts";
import { changedTestFiles } from "./tests/declared.ts";
import { clearRunnerCaches, SuiteRun } from "./tests/suite-run.ts";
import { TestsCheck } from "./tests/tests-check.ts";
import { runPlainStep, seedName, withNoEmit, type StepResult } from "./tsc.ts";
import { canReadDocs, isDocsOnly, unchangedResult } from "./unchanged.ts";

/** With fewer, the tests alone keep every core busy. */
const CORES_FOR_ALL = 4;
const MISSED_A_FILE = /ENOENT|TS(?:6053|2307|7016|5083)/;
const TASK_RUNNERS = /\b(?:turbo|nx) /;
const ALWAYS_PASSED = /^(?:CI|HOME|PATH|TZ|LANG)$/;
const READS_COVERAGE = /coverage|lcov|codecov|\bnyc\b|\bc8\b/;

class Schedule {
  readonly cautions: string[] = [];
  readonly losses: string[] = [];
  private maySkipBuild = false;
  /** The files outside git that the typecheck read. */
  private readonly generatedTypes: string[] = [];
  /** The checkout's tree once the build had ended, if the tests had to know it. */
  private builtTree: string | undefined;
  private readonly steps = new Map<Check, Step[] | null>();

  constructor(
    private readonly ground: Ground,
    private readonly plan: readonly Check[],
    private readonly withNewTests: readonly string[],
    private readonly outputImports: OutputImports,
  ) {
    for (const check of plan) {
      const steps = check.command === null ? null : stepsOf(check.command, ground.project);
      this.steps.set(check, steps?.map((step) => withNoEmit(ground, step)) ?? null);
    }
    this.buildOnce();
    // One package's typecheck may need another's output.
    if (this.steps.get(plan[0] as Check)?.some(({ dir }) => dir !== ".")) this.outputImports = "anew";
  }

  /** Where turbo or nx would build before the tests just as the build check does, that check serves. */
  private buildOnce(): void {
    const [, build, tests] = this.plan as [Check, Check, Check];
    const [first, ...rest] = this.steps.get(tests) ?? [];
    const line = first?.written.join(" ") ?? "";
    if (!first || !TASK_RUNNERS.test(line) || !canNarrow(rest) || Object.keys(first.env).length > 0) return;
    const keys = (steps?: Step[] | null): string | undefined => steps?.map(stepKey).join();
    const same = stepsOf(line, this.ground.project)?.map((step) => withNoEmit(this.ground, step));
    if (same && first.dir === "." && keys(same) === keys(this.steps.get(build))) this.steps.set(tests, rest);
  }

  async run(): Promise<CheckResult[]> {
    const { gate } = this.ground;
    const [typecheck, build, tests, ...own] = this.plan as [Check, Check, Check, ...Check[]];
    const cores = gate.full || gate.trunkDeclares.config.serial ? 1 : coreCount();
    const mayOverlap = cores > 1 && this.hasKnownInputs(typecheck);
    const overlaps = mayOverlap && this.outputImports !== "anew" && !lastBuildRewroteCode(this.ground);
    const idle = await this.idleTests(tests, build);
    // Tests that run may need the build's output, whatever the build reads.
    this.maySkipBuild = idle !== null || this.testsIgnoreOutput(tests);
    const plain = (check: Check): Promise<CheckResult> => this.report(check, () => this.runPlain(check));

    const typechecked = plain(typecheck);
    const built = overlaps ? plain(build) : typechecked.then(() => plain(build));
    const isEarly = cores > 1 && this.testsIgnoreOutput(tests) && this.onlyReads(typecheck);
    const both = Promise.all([typechecked, built]);
    // With few cores, the tests take the place of whichever check ends first.
    const earlyTurn = overlaps && cores >= CORES_FOR_ALL ? null : Promise.race([typechecked, built]);
    const testsOnlyRead = this.steps.get(tests)?.every((step) => runnerCall(step) ?? onlyReads(step)) === true;
    const tested = Promise.resolve(!testsOnlyRead ? both : isEarly ? earlyTurn : built).then(() =>
      this.report(tests, async () =>
        // A check that did run may have turned the docs into something that a test reads.
        idle && (await both).every(({ verdict }) => verdict === "unchanged")
          ? idle
          : this.runTests(tests, build, built, isEarly),
      ),
    );
    // Linters may run beside the tests, up to the first check that might write what they read.
    const alone = own.findIndex((check) => cores < CORES_FOR_ALL || !testsOnlyRead || !this.onlyReads(check));
    const beside = own.slice(0, alone < 0 ? own.length : alone);
    const running = [typechecked, built, tested, ...beside.map((check) => built.then(() => plain(check)))];
    // Nothing may still be running in the checkout when a fault ends the gate.
    await Promise.allSettled(running);
    const results = await Promise.all(running);
    const isRewritten =
      mayOverlap &&
      results[1]?.verdict !== "unchanged" &&
      (await noteRewrittenCode(this.ground, this.builtTree ?? (await workingTree(gate.git))));
    // The typecheck may have read what the build wrote, in place of what the change holds.
    const sawRewritten =
      overlaps && results[0]?.verdict !== "unchanged" && (isRewritten || isAnyFresh(this.ground, this.generatedTypes));
    if (sawRewritten) results[0] = await this.report(typecheck, () => runOnGivenFiles(this.ground, typecheck));

    for (const [index, check] of this.plan.entries()) {
      let result = results[index] ?? (await plain(check));
      // A file may have come or gone under a check that had company.
      const raced =
        check === typecheck ? overlaps && !sawRewritten && MISSED_A_FILE.test(result.output) : beside.includes(check);
      const lackedOutput = own.includes(check) && results[1]?.verdict === "unchanged";
      if (result.verdict === "fail" && (raced || lackedOutput)) {
        this.maySkipBuild = false;
        if (lackedOutput) results[1] = await plain(build);
        result = await plain(check);
      }
      results[index] = result;
    }
    return results;
  }

  /** The tests' result, when the change is to docs that none of them reads. */
  private async idleTests(check: Check, build: Check): Promise<CheckResult | null> {
    const { ground } = this;
    const steps = this.steps.get(check);
    if (!isDocsOnly(ground) || check.command === null || !steps) return null;
    return new TestsCheck(ground, { check, steps, build, built: Promise.resolve(), withNewTests: [] }).unchanged(
      ground.tree,
    );
  }

  private async report(check: Check, run: () => Promise<CheckResult>): Promise<CheckResult> {
    const { onProgress } = this.ground.gate;
    onProgress({ kind: "started", name: check.name });
    const result = await run();
    onProgress({ kind: "finished", check: result });
    return result;
  }

  private onlyReads(check: Check): boolean {
    return this.steps.get(check)?.every(onlyReads) === true;
  }

  /** Whether the gate can tell afterwards that the check read nothing which another check had made. */
  private hasKnownInputs(check: Check): boolean {
    const isKnown = (step: Step): boolean => checksSyntax(step) || seedName(this.ground, step) !== null;
    return this.steps.get(check)?.every((step) => onlyReads(step) && isKnown(step)) === true;
  }

  /** Whether the trunk's proof shows that no test file reads what a build writes. */
  private testsIgnoreOutput(tests: Check): boolean {
    const { proof, doubt } = this.ground;
    const isFree = (step: Step): boolean =>
      runnerCall(step) ? proof?.suites[stepKey(step)]?.needsOutput === false : onlyReads(step);
    return (
      !doubt &&
      !changesSettings(this.ground) &&
      this.steps.get(tests)?.every(isFree) === true &&
      this.outputImports === "none"
    );
  }

  private async runPlain(check: Check): Promise<CheckResult> {
    const { ground } = this;
    const { gate } = ground;
    const steps = this.steps.get(check);
    if (check.command === null || !steps || gate.full) return gate.runCheck(check, gate.dir);
    const { name, command } = check;
    const maySkip = name === "typecheck" || (name === "build" && this.maySkipBuild);
    if (maySkip && isDocsOnly(ground) && !(await canReadDocs(ground, steps)))
      return unchangedResult(ground, name, command);
    if (!steps.some((step) => seedName(ground, step)) || !steps.every(onlyReads)) return gate.runCheck(check, gate.dir);

    const began = performance.now();
    const queue = steps.values();
    const ran: StepResult[] = [];
    const worker = async (): Promise<void> => {
      for (const step of queue) ran.push(await runPlainStep(ground, step, name));
    };
    await Promise.all(Array.from({ length: gate.trunkDeclares.config.serial ? 1 : coreCount() }, worker));
    if (name === "typecheck") this.generatedTypes.push(...ran.flatMap(({ outsideGit = [] }) => outsideGit));
    const output = excerpt(ran.map((one) => one.output).join("\n"), EXCERPT_CHARACTERS).trim();
    return {
      name,
      command,
      verdict: ran.every(({ passed }) => passed) ? "pass" : "fail",
      output,
      ms: Math.round(performance.now() - began),
    };
  }

  private async runTests(check: Check, build: Check, built: Promise<unknown>, isEarly: boolean): Promise<CheckResult> {
    const { ground, withNewTests } = this;
    const { gate } = ground;
    const steps = this.steps.get(check);
    clearRunnerCaches(ground);
    const isReportRead = this.plan.some(
      (other) =>
        !isCanonical(other.name) && other.command !== null && READS_COVERAGE.test(other.calls.flat().join(" ")),
    );
    if (check.command === null) return this.runPlain(check);
    if (!steps || !canNarrow(steps)) {
      const note = `It ran whole${gate.shard ? ", as it does in every shard" : ""}: the gate does not know all of its command`;
      return { ...((gate.explain || gate.shard) && { note }), ...(await this.runPlain(check)) };
    }
    if (gate.full || isReportRead)
      return this.runAsWritten(check, steps, ground.doubt ?? "another check reads their coverage");

    if (this.needsTaskRunner(check)) return this.runAsWritten(check, steps, "the change may depend on its task runner");

    const once = async (tree: string): Promise<CheckResult> => {
      const tests = new TestsCheck(ground, { check, steps, build, built, withNewTests });
      const result = (await tests.unchanged(tree)) ?? (await tests.run(tree));
      this.cautions.splice(0, Infinity, ...tests.cautions);
      this.losses.splice(0, Infinity, ...tests.losses);
      return result;
    };
    const inputs = (): string => stampOfInputs(gate.dir, ground.proof);
    const before = isEarly && inputs();
    const early = isEarly ? await once(ground.tree) : null;
    await built;
    const tree = (this.builtTree = await workingTree(gate.git));
    // A build that rewrites source files or packages has changed what the tests were chosen from.
    if (early && tree === ground.tree && inputs() === before && !(await this.listsMore(early, steps))) return early;
    const result = await once(tree);
    if (result.verdict !== "pass" || result.files?.ran === result.files?.total) return result;
    // So has a test that leaves a fixture altered, which one that was left out may read.
    const after = await workingTree(gate.git);
    return after === tree ? result : once(after);
  }

  /** Whether the runners now list test files that were not there before the build. */
  private async listsMore({ files }: CheckResult, steps: readonly Step[]): Promise<boolean> {
    return (await hasBuiltTests(this.ground)) && (await this.testFiles(steps))?.length !== files?.total;
  }

  /** Null when a runner cannot say. */
  private async testFiles(steps: readonly Step[]): Promise<string[] | null> {
    let tests: string[] = [];
    for (const step of steps.filter(runnerCall)) {
      const suite = await SuiteRun.of(this.ground, step)?.describe();
      if (!suite) return null;
      tests = tests.concat(suite.tests);
    }
    return tests;
  }

  /** turbo and nx check their own settings, and decide which variables a task gets. */
  private needsTaskRunner({ command, calls }: RunnableCheck): boolean {
    const { ground } = this;
    if (!TASK_RUNNERS.test([command, ...calls.flat()].join(" "))) return false;
    const graph = new Graph(ground.files, ground.facts);
    const env = ground.gate.checkouts.checkEnvOf(ground.gate.dir);
    // A change can also call code that was there, and reads one.
    const used = closure(ground.changed.keys(), (path) => graph.module(path).edges.flatMap(({ targets }) => targets));
    const named = [...used].flatMap((path) => graph.module(path).env ?? []);
    return changesSettings(ground) || named.some((name) => name in env && !ALWAYS_PASSED.test(name));
  }

  private async runAsWritten(check: RunnableCheck, steps: readonly Step[], why: string): Promise<CheckResult> {
    const { ground } = this;
    const result = await ground.gate.runCheck(check, ground.gate.dir);
    const tests = await this.testFiles(steps);
    if (!tests) return result;
    const choices = ground.gate.explain ? { choices: tests.map((file) => ({ file, ran: true, why })) } : {};
    const note = `${tests.length.toLocaleString("en-US")} of ${count(tests.length, "test file")} ran: ${why}`;
    return { ...result, files: { ran: tests.length, total: tests.length }, note, ...choices };
  }
}

export async function runSchedule(given: Ground, plan: readonly Check[]): Promise<Omit<GateResult, "ms">> {
  const script = await editedBuildScript(given, plan[1] as Check);
  const ground = script && !given.doubt ? { ...given, doubt: `the build runs ${script}, which changed` } : given;
  const testFiles = await changedTestFiles(ground);
  const schedule = new Schedule(
    ground,
    plan,
    testFiles.filter(addsTests).map(({ path }) => path),
    await outputImportsOf(ground),
  );
  const checks = await schedule.run();
  const testLosses = [...cautionsFor(testFiles), ...schedule.losses];
  const cautions = [...testLosses, ...schedule.cautions];
  return { checks, ...(cautions.length > 0 && { cautions, testLosses }) };
}
