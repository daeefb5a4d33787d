/** Asks an MCP server on standard input and output for its tools. */

import type { Runner } from "../review/built-checkout.ts";
import { caller, converse } from "../system/conversation.ts";

export interface Tool {
  name: string;
}

interface Page {
  tools?: Tool[];
  nextCursor?: string;
}

export async function listTools(line: string, { dir, env }: Runner, signal: AbortSignal): Promise<Tool[]> {
  await using server = converse(["/bin/sh", "-c", line], { cwd: dir, env, signal });
  const call = caller(server, line);
  await call("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "wayari", version: "1" },
  });
  server.tell({ jsonrpc: "2.0", method: "notifications/initialized" });
  const tools: Tool[] = [];
  let page: Page = {};
  do {
    page = await call<Page>("tools/list", { cursor: page.nextCursor });
    tools.push(...(page.tools ?? []));
  } while (page.nextCursor);
  return tools;
}
