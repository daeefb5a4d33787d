/** The `tests` check, for a command whose every step the gate understands. */

import { mkdtempSync, statSync } from "node:fs";
import { join } from "node:path";
import { newTestCautions } from "../../core/checks/cautions.ts";
import type { Check, RunnableCheck } from "../../core/checks/checks.ts";
import { excerpt } from "../../core/excerpt.ts";
import { ranNoTests } from "../../core/init/proposal.ts";
import { isDoc, isRecord, isSource, looksLikeTest } from "../../core/checks/reach/paths.ts";
import { shareOf } from "../../core/checks/reach/shards.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { onlyReads, runnerCall } from "../../core/checks/steps/tools.ts";
import { count, unique } from "../../core/text.ts";
import type { CheckResult, TestChoice } from "../../core/checks/verdict.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { workingTree } from "../../system/git-commits.ts";
import { EXCERPT_CHARACTERS } from "../../system/shell.ts";
import { writeJson } from "../../system/write.ts";
import { Graph, readCache } from "../graph/graph.ts";
import { stepKey, type Ground } from "../ground.ts";
import { runPlainStep } from "../tsc.ts";
import { canReadDocs, isDocsOnly, unchangedResult } from "../unchanged.ts";
import { atBase, type BaseOrder } from "./at-base.ts";
import { Planner, provedSuite, type SuitePlan } from "./plan.ts";
import { judgeRed, type Judgement } from "./reds.ts";
import { SuiteRun, type FilesRun } from "./suite-run.ts";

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
  private readonly outputs: string[] = [];
  private readonly choices: TestChoice[] = [];
  private readonly judgements: Judgement[] = [];
  private readonly wholeReasons: string[] = [];
  private readonly shares: string[] = [];
  private readonly trials: (() => Promise<void>)[] = [];
  private readonly failuresFile: string;
  /** A step failed that no test file accounts for. */
  private isBroken = false;
  private isCounted = true;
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
    this.runs = order.steps.map((step) => SuiteRun.of(ground, step));
    this.suites = this.runs.filter((run) => run !== null);
  }

  /** `tree` is the checkout as it now stands. */
  async run(tree: string): Promise<CheckResult> {
    const { ground, order } = this;
    const began = performance.now();
    const { runs, suites } = this;
    let planner = this.plannerFor(tree);
    for (const [index, step] of order.steps.entries()) {
      const run = runs[index];
      const plan = run && (await planner.plan(run));
      if (run && plan && !plan.suite.whole) {
        await this.runSuite(run, plan, order.steps.slice(0, index));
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
    if (result.verdict === "pass") for (const trial of this.trials) await trial();
    return result;
  }

  /** The result when the change is to docs that no step can read. Otherwise null. */
  async unchanged(tree: string): Promise<CheckResult | null> {
    const { ground, order, runs } = this;
    const others = order.steps.filter((_, index) => !runs[index]);
    if (!isDocsOnly(ground) || (await canReadDocs(ground, others))) return null;
    const plans: SuitePlan[] = [];
    for (const run of this.suites) {
      const plan = await this.plannerFor(tree).plan(run);
      if (!plan || plan.selection.reasons.size > 0) return null;
      plans.push(plan);
    }
    for (const plan of plans) this.note(plan, []);
    return { ...unchangedResult(ground, order.check.name, order.check.command), ...this.counts() };
  }

  private plannerFor(tree: string): Planner {
    return (this.planner ??= new Planner(this.ground, this.suites, tree));
  }

  private note({ suite, selection }: SuitePlan, files: readonly string[]): void {
    const running = new Set(files);
    const evidence = this.ground.proof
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
    const files = gate.shard && !suite.shared ? shareOf(chosen, durations, gate.shard) : chosen;
    this.shares.push(JSON.stringify(chosen.map((file) => [file, durations.get(file)])));
    this.note(plan, files);
    if (files.length === 0) return;
    const isOpen = (some: readonly string[]): boolean => some.some((file) => selection.open.has(file));
    if (isOpen(files)) await order.built;

    const traces =
      gate.trunk && run.isRecorded && !suite.shared ? mkdtempSync(join(ground.scratch, "traces-")) : undefined;
    const recording = traces ? { traces, began: statSync(traces).mtimeMs } : null;
    const lastFailures = new Set(suite.shared || traces ? [] : readCache<string[]>(this.failuresFile));
    const batches = [files.filter((file) => lastFailures.has(file)), files.filter((file) => !lastFailures.has(file))];
    const ran: FilesRun = { passed: true, output: "", results: [], failed: [] };
    for (const batch of batches.filter(({ length }) => length > 0)) {
      const one = await run.run(batch, {
        traces,
        onRed: (file) => gate.onProgress({ kind: "red", name: order.check.name, file }),
      });
      this.outputs.push(one.output);
      ran.passed &&= one.passed;
      ran.results = [...ran.results, ...one.results];
      ran.failed = ran.failed && one.failed && [...ran.failed, ...one.failed];
    }
    const baseOrder = (some: readonly string[]): BaseOrder => ({
      step: run.step,
      before,
      build: order.build,
      needsOutput: isOpen(some),
    });
    if (gate.trunk) {
      // What a file did as it failed says nothing of what it does when it passes.
      const results = ran.results.filter(({ passed }) => passed);
      ground.found.suites[stepKey(run.step)] = await provedSuite(ground, run, plan, { ...ran, results }, recording);
    }
    if (!ran.passed) {
      await order.built;
      this.judgements.push(await judgeRed(ground, run, plan, ran, baseOrder(ran.failed ?? [])));
    }
    const fresh = files.filter((file) => order.withNewTests.includes(file));
    if (fresh.length > 0) this.trials.push(() => this.tryAtBase(fresh, baseOrder(fresh)));
  }

  /** A new test that passes without the change does not show it. */
  private async tryAtBase(files: readonly string[], order: BaseOrder): Promise<void> {
    const { ground } = this;
    const isOfTests = (path: string): boolean =>
      looksLikeTest(path) || /(?:^|\/)(?:tests?|__\w+__|fixtures?)\//.test(path);
    const paths = [...ground.changed.keys()].filter((path) => !isDoc(path));
    const bring = paths.filter((path) => isOfTests(path) && ground.changed.get(path)?.status !== "deleted");
    const graph = new Graph(ground.files, ground.facts);
    const isMissing = (path: string): boolean =>
      ground.changed.get(path)?.status === "added" && isSource(path) && !isOfTests(path);
    // A file that imports what the base lacks cannot pass there.
    const cannotLoad = files.filter((file) =>
      graph
        .module(file)
        .edges.some(({ kind, targets }) => kind === "static" && targets.length > 0 && targets.every(isMissing)),
    );
    const rest = files.filter((file) => !cannotLoad.includes(file));
    const needsRun = rest.length > 0 && !paths.every(isOfTests);
    const failing = needsRun
      ? await atBase(ground, { ...order, bring }, async (run) => (await run.run(rest)).failed)
      : [];
    this.cautions.push(...newTestCautions(files, failing && [...cannotLoad, ...failing]));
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
    const note = [ran, ...findings].filter(Boolean).join(". ");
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
