/** Claude Code's sandbox, which holds its shell commands. macOS has what it needs; Linux needs two programs. */

import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { headline, listed } from "../core/text.ts";
import { attempt, complaint, findProgram } from "../system/process.ts";
import type { Sandbox } from "./agent.ts";

const WALLS = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-user --unshare-pid --unshare-net";
const TRIAL = `${WALLS} true`;

/** On Linux it keeps these from being made by mounting a device over each, and `git add --all` then fails on them. */
// oxfmt-ignore
export const PLACEHOLDERS = [
  ".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".gitconfig", ".gitmodules", ".ripgreprc", ".mcp.json",
  ".idea", ".vscode", ".claude/*",
];

export async function requireSandbox(env: Env): Promise<void> {
  if (process.platform === "darwin") return;
  const missing = ["bwrap", "socat"].filter((program) => !findProgram(program, env));
  if (missing.length > 0) refuse("no-sandbox", `It needs ${listed(missing)}.`, "sudo apt-get install bubblewrap socat");
  const ran = await attempt("bwrap", TRIAL.split(" ").slice(1), { env, limit: 30_000 });
  if (ran.code !== 0) refuse("no-sandbox", `It does not start here: ${headline(complaint(ran), 300)}`, TRIAL);
}

/** Claude Code runs no command in its sandbox without a model, so this builds the same walls, with no host let through. */
export function confined({ paths }: Sandbox, worktree: string): string[] | null {
  if (process.platform !== "linux") return null;
  const scratch = "--tmpfs /dev/shm --setenv TMPDIR /dev/shm".split(" ");
  return [...WALLS.split(" "), ...scratch, ...[worktree, ...paths].flatMap((path) => ["--bind", path, path]), "--"];
}

export function sandboxSettings({ paths, hosts, sockets }: Sandbox): object {
  return {
    enabled: true,
    // Without these it would carry on unconfined, and say nothing.
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    autoAllowBashIfSandboxed: true,
    filesystem: { allowWrite: paths },
    network: {
      allowedDomains: hosts,
      allowLocalBinding: true,
      allowUnixSockets: sockets,
      // Linux cannot tell one socket from another.
      allowAllUnixSockets: sockets.length > 0 && process.platform === "linux",
    },
  };
}
