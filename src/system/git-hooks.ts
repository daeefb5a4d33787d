/** The settings that keep the hooks declared in git's config from running, as those ignore `core.hooksPath`. */

import type { Env } from "../core/environment.ts";
import { attempt } from "./process.ts";
import { requireGit } from "./programs.ts";

/** The events that Wayari's commands fire. */
const EVENTS = ["pre-push", "post-checkout", "post-merge", "post-index-change", "reference-transaction"];

/** The commands that can fire one. */
// oxfmt-ignore
const FIRING = new Set([
  "add", "checkout", "commit", "fetch", "merge", "push", "read-tree", "reset", "restore", "submodule", "update-index",
  "update-ref", "worktree", "write-tree",
]);

export const EVENTS_OFF = EVENTS.map((event) => `hook.${event}.enabled=false`);

/** git 2.54 has such hooks, and only 2.55 can turn them off by event. */
export async function hooksOffByName(dir: string, args: readonly string[], env: Env): Promise<string[]> {
  if (!args.some((word) => FIRING.has(word))) return [];
  if (!(await requireGit(env).catch(() => "")).startsWith("2.54.")) return [];
  const declared = await attempt("git", ["-C", dir, "config", "--name-only", "--get-regexp", "^hook\\..+\\.event$"], {
    env,
  });
  return declared.stdout.split("\n").flatMap((key) => (key ? ["-c", key.replace(/event$/, "enabled=false")] : []));
}
