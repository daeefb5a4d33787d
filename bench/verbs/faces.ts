/** The three ways to call a verb. Each gives the envelope's status, or null for a verb that it does not offer. */

import { spawnSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BIN } from "../../test/support/factory.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(action) {
  const began = performance.now();
  const result = await action();
  return { ms: performance.now() - began, result };
}

export const node = ({ repo, env }, args, input) =>
  spawnSync(process.execPath, args, { cwd: repo, env, input, maxBuffer: 2 ** 30 });

export const commandLine = (factory) => (verb, input) => {
  const flags = Object.entries(input).map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
  return ["ok", "action_required", "error"][node(factory, [BIN, verb, ...flags]).status];
};

export async function mcp({ repo, env }) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], cwd: repo, env }));
  const names = new Set((await client.listTools()).tools.map(({ name }) => name));
  const call = async (verb, input) => {
    const name = `wayari_${verb}`;
    const confirmed = verb === "merge" && { confirmed_by_person: true };
    if (!names.has(name)) return null;
    return (await client.callTool({ name, arguments: { ...input, ...confirmed } }, { timeout: 600_000 }))
      .structuredContent.status;
  };
  return Object.assign(call, { [Symbol.asyncDispose]: () => client.close() });
}

export async function dock(factory) {
  const { origin, hash } = new URL((await factory.ok(["dock"])).url);
  const post = (path, secret, input) =>
    fetch(origin + path, {
      method: "POST",
      headers: { origin, authorization: `Bearer ${secret}` },
      body: JSON.stringify(input),
    });
  const session = await post("/session", hash.slice(1));
  const token = session.headers.get("dock-token");
  await session.body.cancel();
  return async (verb, input) => {
    const response = await post(`/verbs/${verb}`, token, {
      ...input,
      repo: verb === "thread" ? factory.repo : undefined,
    });
    return (await response.json()).status ?? null;
  };
}
