/** Runs a gate on one checkout. It needs no channel, and it fails closed. */

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Checkouts } from "../checkout/checkouts.ts";
import { packageManagerOf } from "../checkout/install.ts";
import { planChecks, type Check } from "../core/checks/checks.ts";
import type { Declarations } from "../core/config.ts";
import type { Env } from "../core/environment.ts";
import type { Shard } from "../core/checks/reach/shards.ts";
import { Refused } from "../core/refusal.ts";
import type { Timers } from "../core/timers.ts";
import type { Repository } from "../core/trunk.ts";
import { CANONICAL_CHECKS, type CheckResult, type GateResult } from "../core/checks/verdict.ts";
import { declarationsIn, trunkDeclarations } from "../store/declarations.ts";
import type { Home } from "../store/home.ts";
import { workingTree } from "../system/git-commits.ts";
import { Git } from "../system/git.ts";
import { waitForLock } from "../system/lock.ts";
import { alsoRunTrunkCommands } from "./edited-commands.ts";
import { surveyGround } from "./ground.ts";
import { logName } from "./job-files.ts";
import { settleTrunk } from "./proof.ts";
import { waitForGateSlot } from "./queue.ts";
import { runCheckIn } from "./run-check.ts";
import { runSchedule } from "./schedule.ts";

/** What to gate. Plain data, so that it can be handed to a process of its own. */
export interface GateOrder {
  repository: Repository;
  dir: string;
  /** When set, `dir` is a throw-away checkout of this commit. Otherwise `dir` is gated as it stands. */
  throwAwayAt: string | null;
  trunkCommit: string;
  pinnedChecks: string[];
  /** Fingerprints of edited commands that a person approved. */
  approved: string[];
  /** Take no shortcuts. */
  full: boolean;
  /** The trunk gate: it runs everything, behind channel gates. Green writes the proof and the seeds, and red clears them. */
  trunk?: true;
  /** Say why each test file ran or was left out. */
  explain?: boolean;
  /** Run only this part of the chosen test files. */
  shard?: Shard;
  timers: Timers;
}

export type GateProgress =
  | { kind: "queued" }
  | { kind: "started"; name: string }
  | { kind: "red"; name: string; file: string }
  | { kind: "finished"; check: CheckResult };

export interface GateSurroundings {
  home: Home;
  env: Env;
  signal: AbortSignal;
  /** Where each check's log goes. */
  logFolder?: string;
  /** Names the checks' process trees. */
  mark?: string;
  onProgress: (progress: GateProgress) => void;
}

/** One gate under way. */
export interface RunningGate extends GateOrder, GateSurroundings {
  git: Git;
  checkouts: Checkouts;
  trunkDeclares: Declarations;
  runCheck: (check: Check, dir: string) => Promise<CheckResult>;
}

export async function runGate(order: GateOrder, surroundings: GateSurroundings): Promise<GateResult> {
  const { repository, dir, timers } = order;
  const { home, env, signal, logFolder, mark, onProgress } = surroundings;
  const git = new Git(repository.commonDir, env);
  const trunk = await trunkDeclarations(home, repository, git, order.trunkCommit);
  const checkouts = new Checkouts({ home, repository, git, env, config: trunk.config, timers, signal });

  const runCheck = (check: Check, cwd: string): Promise<CheckResult> => {
    const logFile = logFolder && cwd === dir ? join(logFolder, logName(check.name)) : undefined;
    // Checks run side by side, and each ends only its own processes.
    const own = mark && `${mark}-${crypto.randomUUID()}`;
    return runCheckIn(checkouts, check, { cwd, limit: timers.check, signal, logFile, mark: own });
  };

  using _turn = trunk.config.serial
    ? await waitForLock(home.create().repository(repository, "serial.lock"), signal)
    : null;
  using _slot = await waitForGateSlot(home, () => onProgress({ kind: "queued" }), signal, order.trunk);
  const began = performance.now();
  const gate: RunningGate = { ...order, ...surroundings, git: git.at(dir), checkouts, trunkDeclares: trunk, runCheck };
  // The trunk gate runs everything, but in the way that lets it be recorded.
  gate.full &&= !order.trunk;
  const result = order.throwAwayAt
    ? await checkouts.throwAway(dir, order.throwAwayAt, () => runChecks(gate))
    : await runChecks(gate);
  return { ...result, ms: Math.round(performance.now() - began) };
}

async function runChecks(gate: RunningGate): Promise<Omit<GateResult, "ms">> {
  let branch: Declarations;
  try {
    branch = declarationsIn(gate.dir);
  } catch (error) {
    // A branch that breaks the config is a red gate, which its builder can mend.
    if (!(error instanceof Refused)) throw error;
    const checks = CANONICAL_CHECKS.map((name): CheckResult => ({
      name,
      verdict: "cannot-check",
      command: null,
      output: error.message,
      ms: 0,
    }));
    if (gate.trunk) await settleTrunk(gate, checks, null);
    return { checks };
  }
  const { git, trunkCommit } = gate;
  const plan = planChecks(branch, gate.trunkDeclares, gate.pinnedChecks, await packageManagerOf(gate.dir));
  // Taken before any check can change the files.
  const [tree, mergeBase] = await Promise.all([workingTree(git), git.ask(["merge-base", "HEAD", trunkCommit])]);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "wayari-gate-")));
  try {
    const ground = await surveyGround(gate, scratch, mergeBase ?? trunkCommit, tree);
    const secondOpinion = await alsoRunTrunkCommands(ground, plan, branch);
    const result = await runSchedule(ground, plan);
    const checks = await secondOpinion(result.checks);
    if (gate.trunk) await settleTrunk(gate, checks, ground.found);
    return { ...result, checks };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
