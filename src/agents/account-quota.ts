/** Asks each vendor's CLI how much of the account's quota is used. Neither question calls a model. */

import type { Env } from "../core/environment.ts";
import type { QuotaReading } from "../core/money/quota.ts";
import { caller, converse } from "../system/conversation.ts";
import { tempFolder } from "../system/temp-folder.ts";
import { codexWindow } from "./codex-transcript.ts";
import { noteQuota } from "./meter.ts";

interface ClaudeWindow {
  utilization: number | null;
  resets_at: string | null;
}

type ClaudeLimits = Partial<Record<`five_hour` | `seven_day${string}`, ClaudeWindow | null>> & {
  model_scoped?: (ClaudeWindow & { display_name: string })[];
};

const CLAUDE_FLAGS =
  "-p --verbose --input-format stream-json --output-format stream-json --safe-mode --strict-mcp-config --no-session-persistence";

export async function askClaudeQuota(model: string, env: Env, signal: AbortSignal): Promise<QuotaReading[]> {
  // With no terminal Claude Code always takes the key, and a key has no quota.
  if (env.ANTHROPIC_API_KEY && !env.CLAUDE_CODE_OAUTH_TOKEN) return [];
  await using claude = converse(["claude", ...CLAUDE_FLAGS.split(" ")], { cwd: tempFolder(), env, signal });
  const answer = await claude.ask<{ type: string; response: { response?: { rate_limits?: ClaudeLimits | null } } }>(
    { type: "control_request", request_id: "quota", request: { subtype: "get_usage", skip_behaviors: true } },
    ({ type }) => type === "control_response",
  );
  const limits = answer?.response.response?.rate_limits ?? {};
  const family = /opus|sonnet|fable|haiku/.exec(model)?.[0] ?? model;
  const modelsOwn = limits.model_scoped?.find(({ display_name: name }) => name.toLowerCase().includes(family));
  const readings: QuotaReading[] = [];
  for (const [window, limit] of [
    ["week", limits.seven_day],
    ["short", limits.five_hour],
    // A model's own week can be full while the account's is not, and is no measure of the account's.
    ["short", limits[`seven_day_${family}`] ?? modelsOwn],
  ] as const) {
    const resetsAt = Math.round(Date.parse(limit?.resets_at ?? "") / 1000) || null;
    noteQuota(readings, { at: Date.now(), window, used: limit?.utilization, resetsAt });
  }
  return readings;
}

type CodexLimits = Record<
  "primary" | "secondary",
  { usedPercent: number; windowDurationMins: number | null; resetsAt: number | null } | null
>;

export async function askCodexQuota(_model: string, env: Env, signal: AbortSignal): Promise<QuotaReading[]> {
  await using codex = converse(["codex", "app-server"], { cwd: tempFolder(), env, signal });
  const call = caller(codex, "codex app-server");
  await call("initialize", { clientInfo: { name: "wayari", version: "1" } });
  const { rateLimits } = await call<{ rateLimits: CodexLimits }>("account/rateLimits/read");
  const readings: QuotaReading[] = [];
  for (const limit of [rateLimits.primary, rateLimits.secondary]) {
    const window = codexWindow(limit?.windowDurationMins);
    noteQuota(readings, { at: Date.now(), window, used: limit?.usedPercent, resetsAt: limit?.resetsAt });
  }
  return readings;
}
