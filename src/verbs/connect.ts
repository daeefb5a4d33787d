import { tmpdir } from "node:os";
import { MCP_CLIENTS, type McpClient } from "../agents/mcp-clients.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { workEnvironment } from "../core/environment.ts";
import { shellLine } from "../core/text.ts";
import { attempt, complaint, findProgram } from "../system/process.ts";
import { INSTALL_CLAUDE_CODE } from "../system/programs.ts";
import { defineVerb, type CallerCall } from "./verb.ts";

const LIMIT_MS = 60_000;

interface Connection {
  agent: string;
  outcome: "connected" | "not installed" | "failed";
  detail: string;
}

async function register({ program, add, remove }: McpClient, { env, self, home }: CallerCall): Promise<Connection> {
  if (!findProgram(program, env)) return { agent: program, outcome: "not installed", detail: "" };
  const run = (args: string[]): ReturnType<typeof attempt> =>
    attempt(program, args, { env: workEnvironment(env, null), cwd: tmpdir(), limit: LIMIT_MS });
  // Absolute paths, because a client that was not started from a shell has none of its PATH.
  const args = add([...self, "mcp"], env.WAYARI_HOME ? { WAYARI_HOME: home.root } : {});
  let added = await run(args);
  if (added.code !== 0 && complaint(added).includes("already exists")) {
    await run(remove);
    added = await run(args);
  }
  return added.code === 0
    ? { agent: program, outcome: "connected", detail: "" }
    : { agent: program, outcome: "failed", detail: complaint(added) };
}

export const connect = defineVerb({
  runsIn: "caller",
  input: {},
  async run(_input, call) {
    const agents = await Promise.all(MCP_CLIENTS.map((client) => register(client, call)));
    const lines = agents
      .map(({ agent, outcome, detail }) => `${agent}: ${outcome}${detail && `: ${detail}`}`)
      .join("\n");
    const outcomes = agents.map(({ outcome }) => outcome);
    if (outcomes.includes("failed"))
      return actionRequired({ reason: "connect-failed", message: lines, next: ["wayari connect"] }, { agents });
    if (outcomes.includes("connected"))
      return ok("connected", `${lines}\nIn a new session there, ask in your own words: "use wayari to ..."`, {
        agents,
      });
    const message = `${lines}\nAny other MCP client can run: ${shellLine([...call.self, "mcp"])}`;
    return actionRequired({ reason: "no-agent", message, next: [INSTALL_CLAUDE_CODE] }, { agents });
  },
});
