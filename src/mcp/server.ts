/** The MCP face: each tool runs its verb as the command line does. Its input is data, and never passes through a command line. */

import { once } from "node:events";
import { Server, type CallToolResult, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import manifest from "../../package.json" with { type: "json" };
import { envelopeOfError, type Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { withLoginEnvironment } from "../system/login-shell.ts";
import { allTools, CONFIRMATION, needsConfirmation, TOOL_PREFIX, toolVerbs } from "../verbs/tools.ts";
import type { CallerCall, Connect } from "../verbs/verb.ts";
import { instructionsFor } from "./instructions.ts";

function resultOf(envelope: Envelope): CallToolResult {
  const next = envelope.next.length > 0 ? [`Next: ${envelope.next.join("; ")}`] : [];
  const texts = envelope.markdown ? [envelope.markdown, ...next] : [JSON.stringify(envelope)];
  return {
    content: texts.map((text) => ({ type: "text", text })),
    structuredContent: { ...envelope },
    isError: envelope.status === "error",
  };
}

export async function serveMcp(base: CallerCall, connect: Connect): Promise<void> {
  let env: Promise<Env> | undefined;

  async function callTool(tool: string, given: Record<string, unknown>, { mcpReq }: ServerContext): Promise<Envelope> {
    const verb =
      toolVerbs().find((name) => TOOL_PREFIX + name === tool) ??
      wrongCall("unknown-verb", `There is no tool named "${tool}".`, "wayari mcp --tools");
    // Some models fill every argument that they have no use for with null.
    const { [CONFIRMATION]: confirmed, ...input } = Object.fromEntries(
      Object.entries(given).filter(([, value]) => value !== null),
    );
    if (needsConfirmation(verb, input) && confirmed !== true) {
      refuse(
        "needs-person",
        `Only the person merges or approves. Ask them, and set ${CONFIRMATION} once they have named this one. Nothing was done.`,
        "wayari status",
      );
    }
    const progressToken = mcpReq._meta?.progressToken;
    let steps = 0;
    const progress = (message: string): void => {
      if (progressToken === undefined) return;
      mcpReq
        .notify({ method: "notifications/progress", params: { progressToken, progress: (steps += 1), message } })
        .catch(() => undefined);
    };
    // Some clients pass on only a handful of variables, and a channel keeps the environment that opened it.
    env ??= withLoginEnvironment(base.env);
    return connect({ progress, terminal: null, signal: mcpReq.signal, env: await env }).call(verb, input);
  }

  const instructions = await instructionsFor(base);
  const connection = serveStdio(() => {
    const server = new Server(
      { name: "wayari", version: manifest.version },
      { capabilities: { tools: {} }, instructions },
    );
    server.setRequestHandler("tools/list", async () => ({ tools: await allTools() }));
    server.setRequestHandler("tools/call", async ({ params }, context) =>
      resultOf(await callTool(params.name, params.arguments ?? {}, context).catch(envelopeOfError)),
    );
    return server;
  });
  await once(process.stdin, "end", { signal: base.signal }).catch(() => undefined);
  await connection.close();
}
