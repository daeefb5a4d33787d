/** The settings that keep the hooks declared in git's config from running, as those ignore `core.hooksPath`. */

import type { Env } from "../core/environment.ts";
import { attempt } from "./process.ts";
import { requireGit } from "./programs.ts";

/** The events that Wayari's commands fire. */
const EVENTS = ["pre-push", "post-checkout", "post-merge", "post-index-change", "reference-transaction"];

/** These fire none as Wayari runs them, so a read never pays for asking git its version. */
// oxfmt-ignore
const READING = new Set([
  "cat-file", "check-ignore", "check-ref-format", "commit-tree", "config", "diff", "diff-index", "diff-tree", "for-each-ref",
  "grep", "hash-object", "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "merge-tree", "mktree", "remote", "rev-list",
  "rev-parse", "show", "status", "symbolic-ref",
]);

export const EVENTS_OFF = EVENTS.map((event) => `hook.${event}.enabled=false`);

/** git 2.54 has such hooks, and only 2.55 can turn them off by event. */
export async function hooksOffByName(dir: string, command: string, env: Env): Promise<string[]> {
  if (READING.has(command)) return [];
  if (!(await requireGit(env).catch(() => "")).startsWith("2.54.")) return [];
  const declared = await attempt("git", ["-C", dir, "config", "--name-only", "--get-regexp", "^hook\\..+\\.event$"], {
    env,
  });
  return declared.stdout.split("\n").flatMap((key) => (key ? ["-c", key.replace(/event$/, "enabled=false")] : []));
}
