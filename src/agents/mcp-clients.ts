/** How each agent CLI is told about an MCP server: by its own command, never by editing its settings. */

import type { Env } from "../core/environment.ts";

export interface McpClient {
  program: string;
  add(command: readonly string[], env: Env): string[];
  remove: string[];
}

const envFlags = (env: Env): string[] => Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);

export const MCP_CLIENTS: readonly McpClient[] = [
  {
    program: "claude",
    // With no scope it would be known only in the folder that the command ran in. `--env` swallows a name that follows it.
    add: (command, env) => ["mcp", "add", "--scope", "user", "wayari", ...envFlags(env), "--", ...command],
    remove: ["mcp", "remove", "--scope", "user", "wayari"],
  },
  {
    program: "codex",
    add: (command, env) => ["mcp", "add", "wayari", ...envFlags(env), "--", ...command],
    remove: ["mcp", "remove", "wayari"],
  },
];
