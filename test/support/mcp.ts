import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BIN } from "./factory.ts";

export async function clientOf(factory) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], cwd: factory.repo, env: factory.env }),
  );
  const call = (verb, input = {}, options) =>
    client.callTool({ name: `wayari_${verb}`, arguments: input }, { timeout: 180_000, ...options });
  return {
    client,
    call,
    envelope: async (...args) => (await call(...args)).structuredContent,
    [Symbol.asyncDispose]: () => client.close(),
  };
}
