/** Runs a program with an argument list, never through a shell. */

import { spawn } from "node:child_process";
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

export function attempt(
  program: string,
  args: readonly string[],
  { env, cwd, input, limit }: RunOptions,
): Promise<Ran> {
  return new Promise((resolve) => {
    const child = spawn(program, args, {
      env,
      cwd,
      detached: limit !== undefined,
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    const printed = { stdout: "", stderr: "" };
    let fault: string | null = null;
    let timedOut = false;
    const end = (why: string): void => {
      fault ??= why;
      if (child.pid && limit !== undefined) killGroup(child.pid);
      child.kill("SIGKILL");
      // A descendant beyond our reach may still hold the pipes.
      for (const stream of child.stdio) stream?.destroy();
    };
    for (const name of ["stdout", "stderr"] as const) {
      child[name]?.setEncoding("utf8").on("data", (text: string) => {
        printed[name] += text;
        if (printed[name].length > MOST_OUTPUT) end(`${program} printed too much.`);
      });
    }
    // A program may end without reading its input; its exit code tells the rest.
    child.stdin?.on("error", () => undefined).end(input);
    const timer =
      limit === undefined
        ? undefined
        : setTimeout(() => {
            timedOut = true;
            end(`${program} did not answer in time.`);
          }, limit);
    child.on("error", ({ message }) => (fault ??= message));
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      resolve({
        code: fault ? null : code,
        stdout: printed.stdout,
        stderr: fault ?? (printed.stderr || (signal ? `${signal} ended ${program}.` : "")),
        timedOut,
      });
    });
  });
}

/** The last of what a failed program said. */
export function complaint({ stderr, stdout }: Ran): string {
  return lastLines(stderr.trim() || stdout.trim(), 6);
}

export function findProgram(name: string, env: Env): string | null {
  return which.sync(name, { path: env.PATH ?? "", nothrow: true });
}
