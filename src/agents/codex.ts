/** Codex: its sign-in, its dialogs, and what its hooks mean. */

import { join } from "node:path";
import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { readText } from "../system/files.ts";
import { attempt, complaint, findProgram, type Ran } from "../system/process.ts";
import { tempFolder } from "../system/temp-folder.ts";
import { askCodexQuota } from "./account-quota.ts";
import { blocked, type Agent, type Dialog, type Signal } from "./agent.ts";
import { ANSWER_LIMIT_MS, commandLine, confined } from "./codex-launch.ts";
import { watchFailures, type FailedTurn } from "./codex-transcript.ts";

const SIGN_IN = "codex login";
const UNAUTHORISED = /\b401\b/;
/** These share the usage limit's code, and no wait mends them. */
const CANNOT_PAY = /^Quota exceeded|^To use Codex with your ChatGPT plan|is out of credits|hit your spend cap/;
const NO_SUCH_MODEL = /model_not_found|\bmodel\b.*(?:does not exist|not supported|not found)/i;

const run = (args: string[], env: Env): Promise<Ran> =>
  attempt("codex", args, { env, cwd: tempFolder(), limit: ANSWER_LIMIT_MS });

function meaningOfFailure({ error }: FailedTurn): Signal {
  const message = headline(error.message ?? "", 300);
  const info = JSON.stringify(error.codex_error_info ?? "");
  if (UNAUTHORISED.test(info) || info === '"unauthorized"')
    return blocked("agent-signed-out", "Codex is not signed in", message, SIGN_IN);
  if (CANNOT_PAY.test(message)) return blocked("agent-billing", "Codex's account cannot pay", message);
  if (info === '"usage_limit_exceeded"') return { kind: "limited", readings: [] };
  if (NO_SUCH_MODEL.test(message))
    return blocked("unknown-model", "Codex cannot use the model", message, "wayari lead");
  return info === '"context_window_exceeded"' ? { kind: "turn-ended" } : { kind: "turn-failed", message };
}

function meaning(payload: unknown): Signal | null {
  const hook = (payload ?? {}) as {
    hook_event_name?: string;
    prompt?: string;
    tool_use_id?: string;
    last_assistant_message?: string | null;
  };
  switch (hook.hook_event_name) {
    case "UserPromptSubmit":
      return { kind: "prompted", prompt: hook.prompt ?? "" };
    case "PreToolUse":
      return { kind: "working", began: hook.tool_use_id };
    case "PostToolUse":
      return { kind: "working", ended: hook.tool_use_id };
    case "Stop":
      return { kind: "turn-ended", said: hook.last_assistant_message ?? undefined };
    case "TurnFailed":
      return meaningOfFailure(payload as FailedTurn);
    default:
      return null;
  }
}

/** The launch line keeps all but the last of these away. Enter would install, trust or change the model, so none is answered. */
const DIALOGS = {
  "Trust this folder?": "Codex asks whether to trust the folder",
  "Hooks need review": "Codex asks for its hooks to be reviewed",
  "Try new model": "Codex offers another model",
  "Update now": "Codex offers to update itself",
  "Sign in with ChatGPT": "Codex asks how to sign in",
};

function dialog(screen: string): Promise<Dialog | null> {
  const question = Object.entries(DIALOGS).find(([title]) => screen.includes(title))?.[1];
  return Promise.resolve(question ? { question, key: null } : null);
}

async function requireReady(env: Env): Promise<void> {
  if (!findProgram("codex", env))
    refuse("no-agent", "Codex is not installed, or not on the PATH.", "npm install --global @openai/codex");
  const status = await run(["login", "status"], env);
  if (status.code === 0) return;
  if (!/Not logged in/i.test(status.stdout + status.stderr))
    refuse("agent-failed", `Codex does not run: ${complaint(status)}`, "codex login status");
  // Another provider brings its own key, and needs no sign-in.
  const config = readText(join(env.CODEX_HOME ?? join(env.HOME ?? "", ".codex"), "config.toml")) ?? "";
  if (!/^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(config))
    refuse("agent-signed-out", "Codex is not signed in.", SIGN_IN);
}

async function probe(model: string, env: Env): Promise<void> {
  const flags =
    "--json --ephemeral --skip-git-repo-check -s read-only -c approval_policy=never --disable unbounded_connection_retries";
  const ran = await run(["exec", ...flags.split(" "), "-m", model, "Reply ok"], env);
  if (ran.code === 0 && ran.stdout.includes('"turn.completed"')) return;
  const failed = ran.stdout.split("\n").find((line) => line.startsWith('{"type":"turn.failed"'));
  const said = failed ? (JSON.parse(failed) as { error: { message: string } }).error.message : complaint(ran);
  const message = `Codex could not take a turn on ${model}: ${headline(said, 300)}`;
  if (NO_SUCH_MODEL.test(said)) refuse("unknown-model", message, "wayari lead");
  if (UNAUTHORISED.test(said)) refuse("agent-signed-out", message, SIGN_IN);
  refuse("agent-failed", message, "codex login status");
}

async function requireSandbox(env: Env): Promise<void> {
  const ran = await run(["sandbox", "--", "true"], env);
  if (ran.code !== 0)
    refuse("no-sandbox", `It does not start here: ${headline(complaint(ran), 300)}`, "codex sandbox -- true");
}

export const codex: Agent = {
  name: "codex",
  // oxfmt-ignore
  models: [
    "gpt-6-luna", "gpt-6.1-terra", "gpt-6-sol", "gpt-6.1-sol", "gpt-6.2-sol", "gpt-6-astra", "gpt-6.2-astra", "gpt-6.3-astra",
    "gpt-5.6-luna", "gpt-5.6-terra", "gpt-5.6-sol", "gpt-5.5",
  ],
  cheapest: "gpt-6-luna",
  requireReady,
  requireSandbox,
  confined,
  probe,
  askQuota: askCodexQuota,
  commandLine,
  hooks: { meaning, dialog, unreported: watchFailures },
};
