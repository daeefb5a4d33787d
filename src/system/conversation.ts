/** Talks to a program in lines of JSON, on its standard input and output. */

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { addAbortSignal } from "node:stream";
import type { Env } from "../core/environment.ts";
import { endTree, newTreeMark, TREE_VARIABLE } from "./process-tree.ts";

export interface Conversation extends AsyncDisposable {
  tell(message: object): void;
  /** The next message that `isAnswer` accepts. Null when the program ends first. */
  ask<Answer>(message: object, isAnswer: (heard: Answer) => boolean): Promise<Answer | null>;
}

export function converse(
  [program = "", ...args]: readonly string[],
  { cwd, env, signal }: { cwd: string; env: Env; signal: AbortSignal },
): Conversation {
  const mark = newTreeMark();
  const child = spawn(program, args, {
    cwd,
    env: { ...env, [TREE_VARIABLE]: mark },
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  // A program that has gone shows as the end of its output.
  child.on("error", () => undefined).stdin.on("error", () => undefined);
  const lines = createInterface({ input: addAbortSignal(signal, child.stdout) })[Symbol.asyncIterator]();
  const tell = (message: object): void => void child.stdin.write(`${JSON.stringify(message)}\n`);
  return {
    tell,
    async ask<Answer>(message: object, isAnswer: (heard: Answer) => boolean): Promise<Answer | null> {
      tell(message);
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const heard = line.value.startsWith("{") ? (JSON.parse(line.value) as Answer) : null;
        if (heard && isAnswer(heard)) return heard;
      }
      return null;
    },
    [Symbol.asyncDispose]: () => endTree(mark, child.pid),
  };
}

/** Numbers JSON-RPC requests, and gives each one's result. */
export function caller(
  conversation: Conversation,
  name: string,
): <Result>(method: string, params?: object) => Promise<Result> {
  let id = 0;
  return async <Result>(method: string, params?: object): Promise<Result> => {
    const answer = await conversation.ask<{ id?: number; method?: string; error?: Error; result: Result }>(
      { jsonrpc: "2.0", id: ++id, method, params },
      (heard) => heard.id === id && !heard.method,
    );
    if (!answer) throw new Error(`${name} ended before it answered ${method}.`);
    if (answer.error) throw new Error(`${name} answered: ${answer.error.message}`);
    return answer.result;
  };
}
