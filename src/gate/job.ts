/**
 * A channel's gate runs as a process of its own, so that it outlives the daemon.
 *
 * Its folder holds the order, a lock while it runs, its progress, each check's log and, at the end, the result.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, closeSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../core/environment.ts";
import { messageOf, Refused, type Refusal } from "../core/refusal.ts";
import { lastLines } from "../core/text.ts";
import type { GateResult } from "../core/checks/verdict.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { Home } from "../store/home.ts";
import { readJson, readText } from "../system/files.ts";
import { isLocked, waitForLock } from "../system/lock.ts";
import { endTree, newTreeMark, TREE_VARIABLE } from "../system/process-tree.ts";
import { writeJson } from "../system/write.ts";
import type { GateOrder } from "./gate.ts";
import { GATE_JOB_ARGUMENT, PROGRESS_FILE } from "./job-files.ts";
import { ProgressBoard } from "./progress.ts";

interface Job {
  order: GateOrder;
  home: string;
  /** On the job's process and on its checks. */
  mark: string;
}

type Outcome = { result: GateResult } | { refusal: Refusal } | { fault: string };

const LOOK_MS = 100;

/** The body of the job's process. */
export async function runGateJob(folder: string, env: Env): Promise<void> {
  using _running = await waitForLock(join(folder, "lock"));
  const job = readJson<Job>(join(folder, "job.json"));
  if (!job || readJson(join(folder, "result.json"))) return;
  const stop = new AbortController();
  process.once("SIGTERM", () => stop.abort());
  const board = new ProgressBoard();
  let outcome: Outcome;
  try {
    // The daemon loads this file too, and has no use for a parser.
    const { runGate } = await import("./gate.ts");
    const result = await runGate(job.order, {
      home: new Home(job.home),
      env,
      signal: stop.signal,
      logFolder: folder,
      mark: `${job.mark}-check`,
      onProgress: (progress) => writeFileSync(join(folder, PROGRESS_FILE), board.after(progress).summary),
    });
    outcome = { result };
  } catch (error) {
    outcome = error instanceof Refused ? { refusal: error.refusal } : { fault: messageOf(error) };
  }
  if (!stop.signal.aborted) writeJson(join(folder, "result.json"), outcome);
}

/** Whether a job was started in this folder, by this daemon or an earlier one. */
export const startedOrder = (folder: string): GateOrder | undefined => readJson<Job>(join(folder, "job.json"))?.order;

/** Ends the job in `folder`, and its checks. */
export async function endJob(folder: string): Promise<void> {
  const job = readJson<Job>(join(folder, "job.json"));
  if (job) await endTree(job.mark);
}

/** The result of the job in `folder`: one that is finished, one that is running, or a new one. */
export async function awaitGateJob(context: ChannelContext, folder: string, order: GateOrder): Promise<GateResult> {
  const { signal } = context;
  const jobFile = join(folder, "job.json");
  const resultFile = join(folder, "result.json");
  try {
    while (isLocked(join(folder, "lock"))) await sleep(LOOK_MS, null, { signal });
    if (!readJson(resultFile)) {
      // A job that was killed can have left its checks running.
      await endJob(folder);
      const job: Job = { order, home: context.home.root, mark: newTreeMark() };
      writeJson(jobFile, job);
      await runProcess(context, folder, job.mark);
    }
  } catch (error) {
    await endJob(folder);
    throw error;
  }
  const outcome = readJson<Outcome>(resultFile);
  if (outcome && "result" in outcome) return outcome.result;
  rmSync(resultFile, { force: true });
  if (outcome && "refusal" in outcome) throw new Refused(outcome.refusal);
  throw new Error(
    outcome?.fault ??
      `The gate's process ended with no result. ${lastLines(readText(join(folder, "stderr")) ?? "", 5)}`,
  );
}

async function runProcess(
  { self: [node = "", ...entry], env, home, signal }: ChannelContext,
  folder: string,
  mark: string,
): Promise<void> {
  const stderr = openSync(join(folder, "stderr"), "w");
  const child = spawn(node, [...entry, GATE_JOB_ARGUMENT, folder], {
    cwd: home.root,
    env: { ...env, [TREE_VARIABLE]: mark },
    detached: true,
    stdio: ["ignore", "ignore", stderr],
  });
  closeSync(stderr);
  await once(child, "exit", { signal });
}
