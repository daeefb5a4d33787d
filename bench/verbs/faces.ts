/** The three ways to call a verb. Each says which verbs it `has`, and gives a call's status. */

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { VERBS } from "../../src/verbs/table.ts";
import { BIN } from "../../test/support/factory.ts";
import { peakIn } from "./measures.ts";

export const node = ({ repo, env }, args) =>
  spawnSync(process.execPath, args, { cwd: repo, env, maxBuffer: 2 ** 30, stdio: ["pipe", "pipe", "pipe", "pipe"] });

/** `place` is a factory, or a seat in one. Weighing a command costs it a millisecond. */
export const commandLine = (place) => ({
  has: () => true,
  call(verb, input, weighs) {
    const flags = Object.entries(input).map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
    const probe = weighs ? ["--require", join(import.meta.dirname, "peak.cjs")] : [];
    const { status, output } = node(place, [...probe, BIN, verb, ...flags]);
    return {
      status: ["ok", "action_required", "error"][status],
      message: status === 0 ? "" : output.slice(1, 3).join(""),
      peak: peakIn(String(output[3])),
    };
  },
});

export async function mcp({ repo, env }) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], cwd: repo, env }));
  const names = new Set((await client.listTools()).tools.map(({ name }) => name));
  return {
    has: (verb) => names.has(`wayari_${verb}`),
    async call(verb, input) {
      const confirmed = (verb === "merge" || input.approve) && { confirmed_by_person: true };
      const call = { name: `wayari_${verb}`, arguments: { ...input, ...confirmed } };
      return (await client.callTool(call, { timeout: 600_000 })).structuredContent;
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}

export async function dock(factory) {
  const { origin, hash } = new URL((await factory.ok(["dock"])).url);
  // Each call has its own connection, as one that idled through a long command may be closed as it is used.
  const post = (path, secret, body) =>
    fetch(origin + path, {
      method: "POST",
      headers: { origin, authorization: `Bearer ${secret}`, connection: "close" },
      body,
    });
  const session = await post("/session", hash.slice(1));
  const token = session.headers.get("dock-token");
  await session.body.cancel();
  const names = new Set();
  // A body that is not JSON runs nothing.
  for (const verb of Object.keys(VERBS)) if ((await post(`/verbs/${verb}`, token, "?")).status === 400) names.add(verb);
  return {
    has: (verb) => names.has(verb),
    async call(verb, input) {
      const body = JSON.stringify({ ...input, repo: verb === "thread" ? factory.repo : undefined });
      return (await post(`/verbs/${verb}`, token, body)).json();
    },
  };
}
