/** Runs one of a repository's own shell lines, with bounded time and output, and leaves no process behind. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import prettyMs from "pretty-ms";
import type { Env } from "../core/environment.ts";
import { excerpt } from "../core/excerpt.ts";
import { Capture } from "./capture.ts";
import { endTree, killGroup, newTreeMark, TREE_VARIABLE } from "./process-tree.ts";

export interface ShellOptions {
  cwd: string;
  env: Env;
  /** In milliseconds. */
  limit: number;
  signal?: AbortSignal;
  /** Gets far more of the output than the result holds. */
  logFile?: string;
  /** Names the tree, for a caller that must be able to end it after a crash. */
  mark?: string;
}

export interface ShellResult {
  passed: boolean;
  code: number | null;
  output: string;
  ms: number;
}

export const EXCERPT_CHARACTERS = 24_000;
const LOG = { head: 1_000_000, tail: 4_000_000 };
/** How long to wait for pipes that a process beyond our reach still holds open. */
const DRAIN_MS = 500;

export async function runShell(
  line: string,
  { cwd, env, limit, signal, logFile, mark = newTreeMark() }: ShellOptions,
): Promise<ShellResult> {
  signal?.throwIfAborted();
  const began = performance.now();
  // One pipe for both streams keeps the output in the order that it was printed.
  const child = spawn("/bin/sh", ["-c", `exec 2>&1\n${line}`], {
    cwd,
    env: { ...env, [TREE_VARIABLE]: mark },
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const capture = new Capture(LOG);
  child.stdout.on("data", (chunk: Buffer) => capture.add(chunk));
  const drained = new Promise((resolve) => child.stdout.once("close", resolve));

  let timedOut = false;
  let ending: Promise<void> | undefined;
  const end = (): void => void (ending ??= endTree(mark, child.pid));
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, limit);
  signal?.addEventListener("abort", end);
  let code: number | null;
  let endedBy: string | null;
  try {
    [code, endedBy] = (await once(child, "exit")) as [number | null, string | null];
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  }
  const ms = Math.round(performance.now() - began);
  // Only the first walk knows the children that cleared their environment.
  await ending;
  await endTree(mark);
  if (child.pid) killGroup(child.pid);
  await Promise.race([drained, sleep(DRAIN_MS, null, { ref: false })]);
  child.stdout.destroy();
  signal?.throwIfAborted();

  const cause = timedOut
    ? `\n[Wayari stopped it at its time limit of ${prettyMs(limit)}.]`
    : endedBy
      ? `\n[${endedBy} ended it.]`
      : "";
  const log = capture.text() + cause;
  if (logFile) writeFileSync(logFile, log);
  return { passed: code === 0 && !timedOut, code, output: excerpt(log, EXCERPT_CHARACTERS).trim(), ms };
}
