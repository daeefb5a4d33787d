import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { claimablePath, claimPaths } from "../../src/shift/claims.ts";
import { editHookLine, editRefusal } from "../../src/shift/edit-hook.ts";
import { Home } from "../../src/store/home.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "wy-claims-")));
afterAll(() => rmSync(root, { recursive: true }));
const [home, worktree] = [new Home(join(root, "it's home")), join(root, "work tree")];
mkdirSync(join(worktree, "src"), { recursive: true });
symlinkSync("src", join(worktree, "lib"));
symlinkSync("src/a.ts", join(worktree, "alias.ts"));
symlinkSync(root, join(worktree, "out"));
const [ann, bo] = ["ann", "bo"].map((member) => ({ channel: "goal", member, worktree }));
claimPaths(home, ann, ["src/a.ts", 'caf\u00E9 "x".md']);

const TAKEN = [
  "src/a.ts",
  "./src//a.ts",
  "lib/a.ts",
  "alias.ts",
  "src/../src/a.ts",
  join(worktree, "src/a.ts"),
  'cafe\u0301 "x".md',
];

test.each([...TAKEN, "SRC/A.ts"])("a claim on %j clashes, and takes nothing else with it", (spelling) => {
  expect(claimPaths(home, bo, ["0-free", claimablePath(worktree, worktree, spelling)])).toMatchObject([
    { holder: "ann" },
  ]);
  expect(editRefusal(home, ann, { tool_input: { file_path: "0-free" } })).toBeNull();
});

test.each(["../x", "/etc/hosts", "out/x", ".", "src"])("%j cannot be claimed", (spelling) => {
  expect(() => claimablePath(worktree, worktree, spelling)).toThrow(spelling);
});

const editsOf = (path) => [
  { tool_input: { file_path: path, content: "text" } },
  { tool_input: { command: `*** Begin Patch\n*** Add File: new.ts\n+text\n*** Update File: ${path}\n*** End Patch` } },
  { tool_input: { command: `*** Begin Patch\n*** Update File: new.ts\n*** Move to: ${path}\n*** End Patch` } },
];
const [ALLOWED, REFUSED, LEFT_TO_NODE] = [0, 2, 1];
const quickLook = (sitter, edit) =>
  spawnSync("sh", ["-c", editHookLine(home, sitter, "false")], { cwd: worktree, input: JSON.stringify(edit) }).status;

test.each(TAKEN)("an edit to %j is refused for another member, and not for its holder", (spelling) => {
  for (const edit of editsOf(spelling)) {
    expect([REFUSED, LEFT_TO_NODE]).toContain(quickLook(bo, edit));
    expect(editRefusal(home, bo, edit)).toMatch("ann holds");
    expect(editRefusal(home, ann, edit)).toBeNull();
  }
});

test("the usual edits start no Node, and a namesake of a claimed file is never refused", () => {
  for (const edit of editsOf("src/a.ts")) expect(quickLook(ann, edit)).toBe(ALLOWED);
  for (const edit of editsOf(join(worktree, "src/b.ts"))) expect(quickLook(bo, edit)).toBe(ALLOWED);
  for (const edit of editsOf(join(worktree, "src/a.ts"))) expect(quickLook(bo, edit)).toBe(REFUSED);
  for (const edit of editsOf("a.ts"))
    expect([quickLook(bo, edit), editRefusal(home, bo, edit)]).toEqual([LEFT_TO_NODE, null]);
});
