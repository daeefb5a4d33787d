/**
 * Answers Claude Code's permission prompts, so that none waits for a person.
 *
 * No rule can allow an edit to a path that Claude Code protects, such as a skill or a git hook, and those are ordinary
 * work in a builder's own checkout. Every other prompt is refused. It runs as a hook, and so with no daemon.
 */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { Env } from "../core/environment.ts";
import { shellLine } from "../core/text.ts";
import { readText } from "../system/files.ts";

/** Not its settings, which a running session reloads and takes its own permissions from. */
const EDITABLE = /(?:^|\/)(?:\.claude\/(?!settings[^/]*$)|\.husky\/|\.vscode\/|\.idea\/|\.npmrc$)/i;

const decision = (verdict: object): string =>
  JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: verdict } });

const ALLOW = decision({ behavior: "allow" });
const DENY = decision({
  behavior: "deny",
  message: "Nobody is here to approve this. Change files with Edit or Write, and only inside your own checkout.",
});

/** Exits 0 for an edit that may go ahead. Links are followed, so that none leads out of the worktree. */
const JUDGE = `const { lstatSync, readFileSync, realpathSync } = require("node:fs");
const { basename, dirname, join, relative, resolve } = require("node:path");
const real = (path) =>
  lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : join(real(dirname(path)), basename(path));
const { tool_name, tool_input, cwd } = JSON.parse(readFileSync(0, "utf8"));
const path = relative(real(process.argv[2]), real(resolve(cwd, tool_input.file_path)));
process.exit(["Edit", "Write"].includes(tool_name) && !path.startsWith("../") && ${EDITABLE}.test(path) ? 0 : 1);
`;

/** Writes the judge into the shift's folder, and gives the hook's line of `sh`. A judge that fails refuses. */
export function permissionHook(folder: string, worktree: string): string {
  const judge = join(folder, "claude-permissions.cjs");
  writeFileSync(judge, JUDGE);
  const say = (answer: string): string => shellLine(["printf", "%s", answer]);
  return `if ${shellLine([process.execPath, judge, worktree])} 2>/dev/null; then ${say(ALLOW)}; else ${say(DENY)}; fi`;
}

/** Plan mode still offers the edit tools, so a reading seat is launched without them. */
export const READING_FLAGS = { "permission-mode": "dontAsk", tools: "Bash,Read,Glob,Grep" };

const SIGN_IN_KEYS = ["env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"];

/** Commands that only read need no rule. The person's settings file is not loaded, so their sign-in is carried over. */
export function readingSettings(env: Env): object {
  const file = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? "", ".claude"), "settings.json");
  const own = Object.entries((parse(readText(file) ?? "") ?? {}) as object);
  return {
    ...Object.fromEntries(own.filter(([key]) => SIGN_IN_KEYS.includes(key))),
    permissions: { allow: ["Bash(wayari *)"] },
  };
}
