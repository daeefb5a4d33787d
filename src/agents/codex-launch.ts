/** Codex's launch line. Everything is passed as a flag, so the person's config.toml stays untouched. */

import type { Env } from "../core/environment.ts";
import { shellWord } from "../core/text.ts";
import { attempt } from "../system/process.ts";
import { tempFolder } from "../system/temp-folder.ts";
import type { Launch, Sandbox } from "./agent.ts";
import { sessionFile } from "./codex-transcript.ts";

export const ANSWER_LIMIT_MS = 90_000;

const HOOK_EVENTS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];

function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}=${toml(inner)}`)
    .join(",")}}`;
}

const configured = (settings: object): string[] =>
  Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${toml(value)}`]);

const hookOf = (command: string): object => ({ hooks: [{ type: "command", command, timeout: 10 }] });

/** For a model with a successor, Codex opens a dialog whose first answer changes the model. */
async function successorOf(model: string, env: Env): Promise<string | undefined> {
  const { code, stdout } = await attempt("codex", ["debug", "models"], {
    env,
    cwd: tempFolder(),
    limit: ANSWER_LIMIT_MS,
  });
  if (code !== 0) return undefined;
  const { models } = JSON.parse(stdout) as { models: { slug: string; upgrade?: { model: string } | null }[] };
  return models.find(({ slug }) => slug === model)?.upgrade?.model;
}

export function confined({ paths }: Sandbox): string[] {
  const settings = {
    sandbox_mode: "workspace-write",
    sandbox_workspace_write: { network_access: true, writable_roots: paths },
  };
  return ["codex", "sandbox", ...configured(settings), "--"];
}

function sandboxFlags({ seat, sandbox }: Launch): string[] {
  if (!sandbox) return ["-s", "danger-full-access"];
  if (seat !== "builder") {
    const filesystem = Object.fromEntries(sandbox.paths.map((path) => [path, "write"]));
    return configured({ default_permissions: "seat", "permissions.seat": { extends: ":read-only", filesystem } });
  }
  // Codex opens all of the network or none, and with none even Node's child pipes break.
  const network = configured({ "sandbox_workspace_write.network_access": true });
  return ["-s", "workspace-write", ...sandbox.paths.flatMap((path) => ["--add-dir", path]), ...network];
}

export async function commandLine(launch: Launch): Promise<string[]> {
  const { seat, model, prompt, env, folder, worktree, repositoryRoot, hookLine, editHook } = launch;
  const successor = await successorOf(model, env);
  // A reading seat keeps its edit tool, so the hook refuses every use of it.
  const onEdit = seat === "builder" ? editHook : `echo 'A ${seat} only reads.' >&2; exit 2`;
  const guardKeys = Object.entries(env).filter(
    ([name, key]) => name.startsWith("GIT_CONFIG_KEY_") && key.startsWith("includeIf."),
  );
  const settings = {
    projects: Object.fromEntries([repositoryRoot, worktree].map((path) => [path, { trust_level: "trusted" }])),
    // A subagent writes a rollout of its own, which no cap would see.
    "agents.enabled": false,
    check_for_update_on_startup: false,
    // A login shell's profile would drop the shim from the PATH.
    allow_login_shell: false,
    // A person's policy may drop every variable named like a key, and git stops at a count with no keys.
    ...Object.fromEntries(guardKeys.map(([name, key]) => [`shell_environment_policy.set.${name}`, key])),
    "notice.hide_rate_limit_model_nudge": true,
    ...(successor && { "notice.model_migrations": { [model]: successor } }),
    // A server that the person connected offers their own verbs.
    "mcp_servers.wayari": { command: "true", enabled: false },
    ...Object.fromEntries(HOOK_EVENTS.map((event) => [`hooks.${event}`, [hookOf(hookLine)]])),
    ...(onEdit && { "hooks.PreToolUse": [hookOf(hookLine), { matcher: "apply_patch", ...hookOf(onEdit) }] }),
    "hooks.SessionStart": [
      hookOf(`f=${shellWord(sessionFile(folder))}; [ -s "$f" ] || { cat >"$f.new" && mv "$f.new" "$f"; }; exit 0`),
    ],
  };
  const flags =
    "--no-daemon --no-alt-screen -a never --dangerously-bypass-hook-trust --disable unbounded_connection_retries";
  return ["codex", ...flags.split(" "), "-m", model, ...configured(settings), ...sandboxFlags(launch), "--", prompt];
}
