/** The `tests` check, for a command whose every step the gate understands. */

import { mkdtempSync, statSync } from "node:fs";
import { join } from "node:path";

import type { Check, RunnableCheck } from "../../core/checks/checks.ts";
import { excerpt } from "../../core/excerpt.ts";
import { ranNoTests } from "../../core/init/proposal.ts";
import { batchesOf, type Batch } from "../../core/checks/reach/batches.ts";
import { isRecord } from "../../core/checks/reach/paths.ts";
import { shareOf } from "../../core/checks/reach/shards.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { onlyReads, runnerCall } from "../../core/checks/steps/tools.ts";
import { count, listed, unique } from "../../core/text.ts";
import type { CheckResult, TestChoice } from "../../core/checks/verdict.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { workingTree } from "../../system/git-commits.ts";
import { coreCount } from "../../system/machine.ts";
import { EXCERPT_CHARACTERS } from "../../system/shell.ts";
import { writeJson } from "../../system/write.ts";
import { readCache } from "../graph/graph.ts";
import { stepKey, type Ground } from "../ground.ts";
import { runPlainStep } from "../tsc.ts";
import { canReadDocs, isDocsOnly, unchangedResult } from "../unchanged.ts";
import type { BaseOrder } from "./at-base.ts";
import { mayNeedOutput, tryNewTests } from "./new-tests.ts";
import { Planner, provedSuite, type SuitePlan } from "./plan.ts";
import { judgeRed, type Judgement } from "./reds.ts";
import { SuiteRun } from "./suite-run.ts";
import { testsBefore } from "./unlisted.ts";

export interface TestsOrder {
  check: RunnableCheck;
  steps: readonly Step[];
  build: Check | undefined;
  /** Settles when the build has ended. */
  built: Promise<unknown>;
  /** The files in which the change adds tests. */
  withNewTests: readonly string[];
}

export class TestsCheck {
  readonly cautions: string[] = [];
  /** Cautions that tell of tests which no longer run. */
  readonly losses: string[] = [];
  private readonly outputs: string[] = [];
  private readonly choices: TestChoice[] = [];
  private readonly judgements: Judgement[] = [];
  private readonly wholeReasons: string[] = [];
  private readonly shares: string[] = [];
  private readonly loads: number[] = [];
  private readonly trials: (() => Promise<string[]>)[] = [];
  /** Trials that are under way, and must end before the gate does. */
  private readonly started: Promise<unknown>[] = [];
  private readonly cores: number;
  private readonly failuresFile: string;
  /** A step failed that no test file accounts for. */
  private isBroken = false;
  private isCounted = true;
  private typeTestsNote = "";
  private planner: Planner | undefined;
  /** For each step, its runner if it calls one. */
  private readonly runs: (SuiteRun | null)[];
  private readonly suites: SuiteRun[];

  constructor(
    private readonly ground: Ground,
    private readonly order: TestsOrder,
  ) {
    const { home, repository } = ground.gate;
    this.failuresFile = home.repository(repository, "last-failures.json");
    this.cores = ground.gate.trunkDeclares.config.serial ? 1 : coreCount();
    this.runs = order.steps.map((step) => SuiteRun.of(ground, step));
    this.suites = this.runs.filter((run) => run !== null);
  }

  /** `tree` is the checkout as it now stands. */
  run(tree: string): Promise<CheckResult> {
    return this.runSteps(tree).finally(() => Promise.all(this.started));
  }

  private async runSteps(tree: string): Promise<CheckResult> {
    const { ground, order } = this;
    const began = performance.now();
    const { runs, suites } = this;
    let planner = this.plannerFor(tree);
    const planned: [Step, SuitePlan][] = [];
    for (const [index, step] of order.steps.entries()) {
      const run = runs[index];
      const plan = run && (await planner.plan(run));
      if (plan) planned.push([step, plan]);
      if (run && plan && !plan.suite.whole) {
        await this.runSuite(run, plan, order.steps.slice(0, index));
        if (plan.suite.hasTypeTests) await this.runTypeTests(run);
        if (this.isBroken) break;
        continue;
      }
      if (runnerCall(step) || !onlyReads(step)) await order.built;
      if (plan) this.note(plan, plan.suite.tests);
      else if (runnerCall(step)) this.isCounted = false;
      const ran = await runPlainStep(ground, step, order.check.name);
      this.outputs.push(ran.output);
      this.isBroken = !ran.passed;
      if (this.isBroken) break;
      if (!onlyReads(step)) planner = new Planner(ground, suites, await workingTree(ground.gate.git));
    }
    const result = this.result(Math.round(performance.now() - began));
    const failed = this.judgements.flatMap((judgement) => [...judgement.failed, ...judgement.flaky]);
    if (failed.length > 0 || readCache(this.failuresFile)) writeJson(this.failuresFile, failed);
    if (result.verdict === "pass") for (const trial of this.trials) this.cautions.push(...(await trial()));
    if (result.verdict === "pass") await this.noteUnlisted(planned);
    return result;
  }

  private async runTypeTests(run: SuiteRun): Promise<void> {
    await this.order.built;
    const { passed, output } = await run.runTypeTests();
    this.outputs.push(output);
    this.isBroken = !passed;
    this.typeTestsNote = passed ? "Every type test ran" : "The type tests failed";
  }

  private async noteUnlisted(planned: readonly [Step, SuitePlan][]): Promise<void> {
    const now = new Set(this.choices.map(({ file }) => file));
    const lost: string[] = [];
    for (const [step, { suite }] of planned) {
      const before = await testsBefore(this.ground, suite, { step, before: [], build: undefined, needsOutput: false });
      lost.push(...before.filter((file) => !now.has(file)));
    }
    if (lost.length > 0) this.losses.push(`Its settings leave out ${listed(unique(lost), 5)}, which ran before.`);
  }

  /** The result when the change is to docs that no step can read. Otherwise null. */
  async unchanged(tree: string): Promise<CheckResult | null> {
    const { ground, order, runs } = this;
    const others = order.steps.filter((_, index) => !runs[index]);
    if (!isDocsOnly(ground) || (await canReadDocs(ground, others))) return null;
    const plans: SuitePlan[] = [];
    for (const run of this.suites) {
      const plan = await this.plannerFor(tree).plan(run);
      if (!plan || plan.selection.reasons.size > 0 || plan.suite.hasTypeTests) return null;
      plans.push(plan);
    }
    for (const plan of plans) this.note(plan, []);
    return { ...unchangedResult(ground, order.check.name, order.check.command), ...this.counts() };
  }

  private plannerFor(tree: string): Planner {
    return (this.planner ??= new Planner(this.ground, this.suites, tree));
  }

  private note({ suite, selection, isRecorded }: SuitePlan, files: readonly string[]): void {
    const running = new Set(files);
    const evidence = isRecorded
      ? "nothing that it ran or read on the trunk has changed"
      : "it imports nothing that changed";
    for (const file of suite.tests) {
      const why = selection.reasons.get(file);
      this.choices.push({
        file,
        ran: running.has(file),
        why: why && !running.has(file) ? "another shard runs it" : (why ?? evidence),
      });
    }
    if (selection.everything) this.wholeReasons.push(selection.everything);
  }

  private async runSuite(run: SuiteRun, plan: SuitePlan, before: readonly Step[]): Promise<void> {
    const { ground, order } = this;
    const { gate } = ground;
    const { suite, selection, durations } = plan;
    const chosen = suite.tests.filter((file) => selection.reasons.has(file));
    const files = gate.shard && !suite.shared ? shareOf(chosen, durations, gate.shard, this.loads) : chosen;
    this.shares.push(JSON.stringify(chosen.map((file) => [file, durations.get(file)])));
    this.note(plan, files);
    if (files.length === 0) return;
    const baseOrder = (needsOutput: boolean): BaseOrder => ({
      step: run.step,
      before,
      build: order.build,
      needsOutput,
    });
    const isOpen = (some: readonly string[]): boolean => some.some((file) => selection.open.has(file));
    const batches = this.batchesFor(run, plan, files);
    const fresh = files.filter((file) => order.withNewTests.includes(file));
    let alone: Promise<unknown> | undefined;
    if (fresh.length > 0) {
      const needsOutput = isOpen(fresh) && mayNeedOutput(ground, run.step, fresh);
      const trial = (): Promise<string[]> => tryNewTests(ground, fresh, baseOrder(needsOutput));
      // Files that can reach nothing but what they import may run in two checkouts at once. Others may run at the base
      // beside the files here that can get in nobody's way, and the rest wait.
      const hasCompany = run.takesBatches && !needsOutput && batches[0]?.contends === false;
      const started = this.cores > 1 && (!isOpen(fresh) || hasCompany) ? trial() : null;
      if (started) this.started.push(started.catch(() => null));
      if (started && isOpen(fresh)) alone = started;
      this.trials.push(() => started ?? trial());
    }

    const traces =
      gate.trunk && run.isRecorded && !suite.shared ? mkdtempSync(join(ground.scratch, "traces-")) : undefined;
    if (traces) await order.built;
    const recording = traces ? { traces, began: statSync(traces).mtimeMs } : null;
    const onRed = (file: string): void => gate.onProgress({ kind: "red", name: order.check.name, file });
    const ran = await run.runBatches(batches, { traces, onRed, built: order.built, alone });
    this.outputs.push(ran.output);
    if (gate.trunk) {
      // What a file did as it failed says nothing of what it does when it passes.
      const results = ran.results.filter(({ passed }) => passed);
      ground.found.suites[stepKey(run.step)] = await provedSuite(ground, run, plan, { ...ran, results }, recording);
    }
    if (!ran.passed) {
      await Promise.allSettled([order.built, alone]);
      this.judgements.push(await judgeRed(ground, run, plan, ran, baseOrder(isOpen(ran.failed ?? []))));
    }
  }

  private batchesFor(run: SuiteRun, { suite, selection: { open } }: SuitePlan, files: string[]): Batch[] {
    const { gate, proof, changed } = this.ground;
    if (suite.shared || gate.trunk) return [{ files, needsBuild: files.some((file) => open.has(file)) }];
    const failedLast = new Set(readCache<string[]>(this.failuresFile));
    const seen = proof?.suites[stepKey(run.step)]?.record?.tests ?? [];
    const calm = new Set(seen.filter((test) => test.calm && !changed.has(test.file)).map(({ file }) => file));
    return batchesOf(files, { failedLast, open, calm, cores: this.cores });
  }

  private counts(): Pick<CheckResult, "files" | "choices"> {
    const { choices } = this;
    if (!this.isCounted || choices.length === 0) return {};
    const files = { ran: choices.filter(({ ran }) => ran).length, total: choices.length };
    return { files, ...(this.ground.gate.explain && { choices }) };
  }

  private result(ms: number): CheckResult {
    const { ground, judgements, isBroken } = this;
    const { name, command } = this.order.check;
    const { shard } = ground.gate;
    const reds = judgements.filter(({ passed }) => !passed);
    const counts = this.counts();
    const changed = count([...ground.changed.keys()].filter((path) => !isRecord(path)).length, "changed path");
    const [everything] = this.wholeReasons;
    const how = everything ? `: ${everything}` : `, reached from ${changed}`;
    const part = shard
      ? ` (shard ${shard.index} of ${shard.count}, plan ${fingerprint(...this.shares).slice(0, 8)})`
      : "";
    const ran =
      counts.files &&
      `${counts.files.ran.toLocaleString("en-US")} of ${count(counts.files.total, "test file")} ran${how}${part}`;
    const findings = judgements.map(({ finding }) => finding).filter(Boolean);
    const isOnlyChance = !isBroken && reds.every(({ flaky }) => flaky.length > 0);
    const flaky = isOnlyChance ? unique(judgements.flatMap((judgement) => judgement.flaky)) : [];
    const foundNothing = this.choices.length === 0 && ranNoTests(this.outputs.join("\n"));
    const note = [ran, this.typeTestsNote, ...findings].filter(Boolean).join(". ");
    return {
      name,
      command,
      verdict: isBroken || reds.length > 0 ? "fail" : foundNothing ? "cannot-check" : "pass",
      output: [excerpt(this.outputs.join("\n"), EXCERPT_CHARACTERS), ...findings].join("\n").trim(),
      ms,
      ...counts,
      ...(note && { note }),
      ...(flaky.length > 0 && { flaky }),
      ...(!isBroken && reds.length > 0 && reds.every(({ alreadyRed }) => alreadyRed) && { alreadyRed: true }),
    };
  }
}
