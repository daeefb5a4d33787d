import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readDialog } from "../../src/agents/claude-code-dialogs.ts";
import { permissionHook } from "../../src/agents/claude-code-permissions.ts";

const trust = (path, ...options) =>
  ["Trust this repository?", "/src/app", `Opened from ${path}`, ...options].join("\n");
const KEY = "Detected a custom API key in your environment\n    Yes\n  ❯ No (recommended)";

test.each([
  ["quit preselected", trust("/src/wt/a", " ❯ No, exit", "   Yes, I trust this repository"), "Down"],
  ["the cursor on yes", trust("/src/wt/a", "   No, exit", " ❯ Yes, I trust this repository"), "Enter"],
  ["numbered, in another order", trust("/src/wt/a", "   1. Yes, I trust this folder", " ❯ 2. No, exit"), "Up"],
  ["a wrapped path", trust("/src/\n wt/a", " ❯ No, exit", "   Yes, I trust this repository"), "Down"],
  ["another folder", trust("/elsewhere", "   No, exit", " ❯ Yes, I trust this repository"), null],
  ["reworded options", trust("/src/wt/a", " ❯ Leave", "   Go on"), null],
  ["no cursor", trust("/src/wt/a", "   No, exit", "   Yes, I trust this repository"), null],
  ["the only sign-in", KEY, "Up"],
  ["a dialog under an answered one", `Security notes:\nPress Enter to continue\n${KEY}`, "Up"],
  ["a style that is not in force", "Choose the text style\n   ✔ Auto\n ❯   Dark mode", null],
  ["broken settings", "Settings Error\n ❯ 1. Exit and fix manually", null],
])("a dialog with %s", async (_name, screen, key) => {
  const dialog = await readDialog(screen, { worktree: "/src/wt/a", keyIsOnlySignIn: async () => true });
  expect(dialog.key).toBe(key);
});

const root = mkdtempSync(join(tmpdir(), "wy-permissions-"));
const worktree = join(root, "Jo's app");
mkdirSync(join(worktree, ".claude"), { recursive: true });
symlinkSync(root, join(worktree, ".claude/link"));
afterAll(() => rmSync(root, { recursive: true }));

test.each([
  ["Edit", "packages/a/.npmrc", "allow"],
  ["Write", ".claude/skills/new/settings.md", "allow"],
  ["Write", ".claude/settings.json", "deny"],
  ["Write", ".git", "deny"],
  ["Write", "../other/.husky/pre-commit", "deny"],
  ["Write", ".claude/link/.npmrc", "deny"],
  ["Bash", undefined, "deny"],
])("a prompt for %s of %s is answered %s", (tool_name, file_path, behavior) => {
  const input = JSON.stringify({ tool_name, tool_input: { file_path }, cwd: worktree });
  const answer = execFileSync("sh", ["-c", permissionHook(root, worktree)], { input, encoding: "utf8" });
  expect(JSON.parse(answer).hookSpecificOutput.decision.behavior).toBe(behavior);
});
