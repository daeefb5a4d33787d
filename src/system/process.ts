/** Runs a program with an argument list, never through a shell. */

import { execa } from "execa";
import which from "which";
import type { Env } from "../core/environment.ts";
import { lastLines } from "../core/text.ts";
import { killGroup } from "./process-tree.ts";

export interface RunOptions {
  env: Env;
  cwd?: string;
  input?: string;
  /** In milliseconds. The program also loses its terminal, so it cannot wait on a prompt. */
  limit?: number;
}

export interface Ran {
  /** Null when it could not start, or a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

const MOST_OUTPUT = 400_000_000;

export async function attempt(
  program: string,
  args: readonly string[],
  { env, cwd, input, limit }: RunOptions,
): Promise<Ran> {
  const child = execa(program, args, {
    env,
    extendEnv: false,
    cwd,
    ...(input === undefined ? { stdin: "ignore" } : { input }),
    detached: limit !== undefined,
    reject: false,
    stripFinalNewline: false,
    maxBuffer: MOST_OUTPUT,
  });
  let timedOut = false;
  const timer =
    limit === undefined
      ? undefined
      : setTimeout(() => {
          timedOut = true;
          if (child.pid) killGroup(child.pid);
        }, limit);
  const result = await child;
  clearTimeout(timer);
  const stderr = timedOut
    ? `${program} did not answer in time.`
    : result.stderr || (result.exitCode === undefined ? result.shortMessage : "");
  return {
    code: result.isMaxBuffer ? null : (result.exitCode ?? null),
    stdout: result.stdout ?? "",
    stderr: stderr ?? "",
    timedOut,
  };
}

/** The last of what a failed program said. */
export function complaint({ stderr, stdout }: Ran): string {
  return lastLines(stderr.trim() || stdout.trim(), 6);
}

export function findProgram(name: string, env: Env): string | null {
  return which.sync(name, { path: env.PATH ?? "", nothrow: true });
}
