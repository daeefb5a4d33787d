/** Claude Code: its launch line, its sign-in, and what its hooks mean. */

import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { withoutNames, type Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { attempt, complaint, findProgram, type Ran } from "../system/process.ts";
import { INSTALL_CLAUDE_CODE } from "../system/programs.ts";
import { tempFolder } from "../system/temp-folder.ts";
import { askClaudeQuota } from "./account-quota.ts";
import { blocked, type Agent, type Dialog, type Launch, type Signal } from "./agent.ts";
import { readDialog } from "./claude-code-dialogs.ts";
import { confined, PLACEHOLDERS, requireSandbox, sandboxSettings } from "./claude-code-sandbox.ts";
import { permissionHook, READING_FLAGS, readingSettings } from "./claude-code-permissions.ts";
import { SESSION_FILE, statusLine } from "./claude-code-usage.ts";

const SIGN_IN = "claude auth login";
const ANSWER_LIMIT_MS = 90_000;

const HOOK_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
  "StopFailure",
];

const hookOf = (command: string, matcher = ""): object[] => [
  { matcher, hooks: [{ type: "command", command, timeout: 10 }] },
];

function commandLine({ seat, sandbox, editHook, env, model, prompt, worktree, folder, hookLine }: Launch): string[] {
  const builds = seat === "builder";
  const settingsFile = join(folder, "claude-settings.json");
  const settings = {
    disableAllHooks: false,
    autoMemoryEnabled: false,
    promptSuggestionEnabled: false,
    // The full-screen layout leaves no history in the pane for `logs`, and little but blank rows for `open`.
    tui: "default",
    statusLine: { type: "command", command: statusLine(folder) },
    // A reading seat needs none, as it can run nothing that writes.
    ...(builds && sandbox && { sandbox: sandboxSettings(sandbox) }),
    permissions: {
      // The rule is a gitignore pattern, and two leading slashes make it absolute.
      allow: ["Bash", "Read", `Edit(/${worktree.replace(/[*?[\]\\]/g, "\\$&")}/**)`],
    },
    hooks: {
      ...Object.fromEntries(HOOK_EVENTS.map((event) => [event, hookOf(hookLine)])),
      ...(editHook && { PreToolUse: [...hookOf(hookLine), ...hookOf(editHook, "Edit|Write")] }),
      ...(builds && { PermissionRequest: hookOf(permissionHook(folder, worktree)) }),
      // Fires only for a prompt that the hook above failed to close.
      Notification: hookOf(hookLine, "permission_prompt"),
    },
  };
  const session = randomUUID();
  writeFileSync(settingsFile, JSON.stringify(builds ? settings : { ...settings, ...readingSettings(env) }));
  writeFileSync(join(folder, SESSION_FILE), session);
  const flags = {
    settings: settingsFile,
    "session-id": session,
    model,
    "permission-mode": "acceptEdits",
    tools: "Bash,Read,Edit,Write,Glob,Grep,Skill",
    ...(!builds && READING_FLAGS),
  };
  return [
    "claude",
    ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, value]),
    "--strict-mcp-config",
    // Allow rules add up across settings files, so a reading seat is given no other.
    ...(builds ? [] : ["--restricted"]),
    "--",
    prompt,
  ];
}

interface HookPayload {
  hook_event_name?: string;
  prompt?: string;
  tool_use_id?: string;
  message?: string;
  error?: string;
  last_assistant_message?: string;
  background_tasks?: { status?: string }[];
}

/** The API has no code for a spend limit that an organisation set itself. */
const OWN_SPEND_LIMIT = /reached your specified .*usage limits/i;

function meaningOfFailure({ error = "unknown", last_assistant_message: said = "" }: HookPayload): Signal {
  const message = headline(said || error, 300);
  if (error === "billing_error" || error === "account_on_hold" || OWN_SPEND_LIMIT.test(said))
    return blocked("agent-billing", "Claude Code's account cannot pay", message);
  if (error === "authentication_failed")
    return blocked("agent-signed-out", "Claude Code is not signed in", message, SIGN_IN);
  if (error === "oauth_org_not_allowed" || error === "verification_required")
    return blocked("agent-signed-out", "Claude Code's account is not let in", message, SIGN_IN);
  if (error === "cloud_credential_error")
    return blocked("agent-signed-out", "Claude Code has no sign-in for its cloud provider", message);
  if (error === "model_not_found")
    return blocked("unknown-model", "Claude Code cannot use the model", message, "wayari lead");
  if (error === "rate_limit" && /(?:hit|reached) your .*limit|out of extra usage/i.test(said))
    return { kind: "limited", readings: [] };
  // These come from the session's own history, so a fresh shift is their cure. Any other is the vendor's, and may pass.
  const isOwn = error === "invalid_request" || error === "max_output_tokens";
  return isOwn ? { kind: "turn-ended" } : { kind: "turn-failed", message };
}

function meaning(payload: unknown): Signal | null {
  const hook = (payload ?? {}) as HookPayload;
  switch (hook.hook_event_name) {
    // A dialog can still follow SessionStart, so the agent counts as working only once it has a prompt.
    case "UserPromptSubmit":
      return { kind: "prompted", prompt: hook.prompt ?? "" };
    case "PreToolUse":
      return { kind: "working", began: hook.tool_use_id };
    case "PostToolUse":
    case "PostToolUseFailure":
      return { kind: "working", ended: hook.tool_use_id };
    case "Notification":
      return { kind: "asking", question: headline(hook.message ?? "", 200) };
    case "Stop":
      return hook.background_tasks?.some(({ status }) => status === "running")
        ? { kind: "working", began: "background" }
        : { kind: "turn-ended", said: hook.last_assistant_message };
    case "StopFailure":
      return meaningOfFailure(hook);
    default:
      return null;
  }
}

const authStatus = (env: Env): Promise<Ran> =>
  attempt("claude", ["auth", "status"], { env, cwd: tempFolder(), limit: ANSWER_LIMIT_MS });

const isSignedOut = ({ stdout }: Ran): boolean => /"loggedIn":\s*false/.test(stdout);

function dialog(screen: string, worktree: string, env: Env): Promise<Dialog | null> {
  return readDialog(screen, {
    worktree,
    keyIsOnlySignIn: async () => isSignedOut(await authStatus(withoutNames(env, /^ANTHROPIC_API_KEY$/))),
  });
}

async function requireReady(env: Env): Promise<void> {
  if (!findProgram("claude", env)) {
    refuse("no-agent", "Claude Code is not installed, or not on the PATH.", INSTALL_CLAUDE_CODE);
  }
  const status = await authStatus(env);
  if (isSignedOut(status)) refuse("agent-signed-out", "Claude Code is not signed in.", SIGN_IN);
  if (status.code !== 0) refuse("agent-failed", `Claude Code does not run: ${complaint(status)}`, "claude doctor");
}

async function probe(model: string, env: Env): Promise<void> {
  const args = [
    "-p",
    "--output-format",
    "json",
    "--model",
    model,
    "--tools",
    "",
    "--safe-mode",
    "--strict-mcp-config",
    "--no-session-persistence",
  ];
  const ran = await attempt("claude", [...args, "--system-prompt", "Answer in one word.", "--", "Say ok"], {
    env: { ...env, CLAUDE_CODE_MAX_RETRIES: "1" },
    cwd: tempFolder(),
    limit: ANSWER_LIMIT_MS,
  });
  // `subtype` says "success" on failures too.
  const answer = (ran.stdout.startsWith("{") ? JSON.parse(ran.stdout) : {}) as {
    is_error?: boolean;
    result?: string;
    api_error_status?: number;
  };
  if (ran.code === 0 && answer.is_error === false) return;
  const message = `Claude Code could not take a turn on ${model}: ${answer.result ?? complaint(ran)}`;
  if (answer.api_error_status === 404) refuse("unknown-model", message, "wayari lead");
  refuse(
    answer.api_error_status === 401 ? "agent-signed-out" : "agent-failed",
    message,
    answer.api_error_status === 401 ? SIGN_IN : "claude doctor",
  );
}

export const claudeCode: Agent = {
  name: "claude",
  models: ["haiku", "sonnet", "opus", "fable"],
  cheapest: "haiku",
  requireReady,
  requireSandbox,
  confined,
  placeholders: PLACEHOLDERS,
  probe,
  askQuota: askClaudeQuota,
  commandLine,
  hooks: { meaning, dialog },
};
