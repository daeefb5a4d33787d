/** Reads a session's tokens from Claude Code's transcript. */

import { join } from "node:path";
import type { Usage } from "../core/channel.ts";
import type { Env } from "../core/environment.ts";
import { shellWord, unique } from "../core/text.ts";
import { namesIn, readText } from "../system/files.ts";

/** In the shift's folder; holds the session's id. */
export const SESSION_FILE = "claude-session";

const STATUS_FILE = "claude-status.jsonl";

/** The status line is the only place where Claude Code gives its own total and the account's quota. */
export function statusLine(folder: string): string {
  return `printf '{"at":%s,"status":%s}\\n' "$(date +%s)" "$(cat)" >>${shellWord(join(folder, STATUS_FILE))}`;
}

interface Message {
  id: string;
  model: string;
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    cache_creation_input_tokens?: number;
    cache_read_input_tokens?: number;
  };
}

function assistantMessage(line: string): Message | undefined {
  try {
    const entry = JSON.parse(line) as { type?: string; message?: Message };
    return entry.type === "assistant" && entry.message?.model !== "<synthetic>" ? entry.message : undefined;
  } catch {
    // The last line of a session that was killed can be torn.
    return undefined;
  }
}

export function readUsage(folder: string, env: Env): Usage | null {
  const session = readText(join(folder, SESSION_FILE));
  const projects = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? "", ".claude"), "projects");
  const transcript = namesIn(projects)
    .map((project) => readText(join(projects, project, `${session}.jsonl`)))
    .find(Boolean);
  if (!transcript) return null;
  // A response is written once per content block, each time with its whole usage.
  const messages = new Map(
    transcript
      .split("\n")
      .flatMap((line) => assistantMessage(line) ?? [])
      .map((message) => [message.id, message]),
  );
  const total: Usage = {
    models: unique([...messages.values()].map(({ model }) => model)),
    inputTokens: 0,
    outputTokens: 0,
  };
  for (const { usage = {} } of messages.values()) {
    total.inputTokens +=
      (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
    total.outputTokens += usage.output_tokens ?? 0;
  }
  return total;
}
