import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commitFiles, editTree, treeOf } from "../../src/system/git-commits.ts";
import { Git } from "../../src/system/git.ts";

const dir = mkdtempSync(join(tmpdir(), "wy-commits-"));
const git = new Git(dir, { PATH: process.env.PATH, HOME: dir, GIT_CONFIG_NOSYSTEM: "1" });
let first;

beforeAll(async () => {
  await git.run(["init", "--quiet", "--initial-branch=main"]);
  for (const name of ["plain", "program"]) writeFileSync(join(dir, name), "old\n");
  chmodSync(join(dir, "program"), 0o755);
  await git.run(["add", "--all"]);
  await git.run(["-c", "user.name=A", "-c", "user.email=a@example.test", "commit", "--quiet", "-m", "First"]);
  first = await git.commitOf("HEAD");
});
afterAll(() => rmSync(dir, { recursive: true }));

test.each([
  ["a new file in new folders", { "a/b/c.md": "new\n" }],
  ["an edit, and an empty file", { plain: "new", empty: "" }],
  ["a program", { program: "new\n", plain: "new\n" }],
  ["text that reads as commands", { plain: '日本語\r\n\0\nreset refs/heads/main\nD program\nls ""\n' }],
  ["odd names", { 'a "b"\\c\nd 日本語': "new\n", "#x y": "new\n" }],
])("a commit of %s has the tree that an index gives, and moves no ref", async (_name, files) => {
  const commit = await commitFiles(git, first, files, "Write");
  expect(await treeOf(git, commit)).toBe(await editTree(git, first, files));
  for (const [path, text] of Object.entries(files)) expect(await git.fileAt(commit, path)).toBe(text);
  expect(await git.run(["ls-tree", commit, "program"])).toMatch(/^100755/);
  expect(await git.commitOf(`${commit}^`)).toBe(first);
  expect(await commitFiles(git, commit, files, "Again")).toBe(commit);
  expect([...(await git.refs())]).toEqual([["refs/heads/main", first]]);
});

test("several refs are found in one call", async () => {
  const refs = ["refs/heads/none", "refs/heads/main", "refs/heads/", "refs/remotes//main"];
  expect(await git.findCommits(refs)).toEqual([null, first, null, null]);
});
