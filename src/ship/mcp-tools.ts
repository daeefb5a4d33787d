/** Asks an MCP server on standard input and output for its tools. */

import { spawn } from "node:child_process";
import { addAbortSignal } from "node:stream";
import { createInterface } from "node:readline";
import type { Runner } from "../review/built-checkout.ts";
import { endTree, newTreeMark, TREE_VARIABLE } from "../system/process-tree.ts";

export interface Tool {
  name: string;
}

interface Answer {
  id?: number;
  method?: string;
  error?: { message: string };
  result?: { tools?: Tool[]; nextCursor?: string };
}

export async function listTools(line: string, { dir, env }: Runner, signal: AbortSignal): Promise<Tool[]> {
  const mark = newTreeMark();
  const server = spawn("/bin/sh", ["-c", line], {
    cwd: dir,
    env: { ...env, [TREE_VARIABLE]: mark },
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  // A server that has gone shows as the end of its output.
  server.on("error", () => undefined).stdin.on("error", () => undefined);
  let asked = 0;
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const ask = (method: string, params: object): boolean => send({ id: ++asked, method, params });
  const tools: Tool[] = [];
  try {
    ask("initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "wayari", version: "1" },
    });
    for await (const text of createInterface({ input: addAbortSignal(signal, server.stdout) })) {
      const { id, method, error, result } = (text.startsWith("{") ? JSON.parse(text) : {}) as Answer;
      if (id !== asked || method) continue;
      if (error) throw new Error(`${line} answered: ${error.message}`);
      if (id === 1) send({ method: "notifications/initialized" });
      tools.push(...(result?.tools ?? []));
      if (id > 1 && !result?.nextCursor) return tools;
      ask("tools/list", { cursor: result?.nextCursor });
    }
    throw new Error(`${line} ended before it listed its tools.`);
  } finally {
    await endTree(mark, server.pid);
  }
}
