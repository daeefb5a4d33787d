/** Repositories as people really have them, against real git and with no daemon. */

import { execSync } from "node:child_process";
import { chmodSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkoutPath } from "../../src/checkout/repository.ts";
import { updateSubmodules } from "../../src/checkout/submodules.ts";
import { advance, unsavedPaths } from "../../src/checkout/unsaved.ts";
import { newerLogin } from "../../src/core/environment.ts";
import { findTrunk } from "../../src/forge/trunk.ts";
import { Git } from "../../src/system/git.ts";
import { openFactory } from "../support/factory.ts";

const refusalOf = (promise) =>
  promise.then(
    () => null,
    ({ refusal }) => refusal,
  );

test.each([
  ["/code/app", "/code/app/.git", "/code/wt/x"],
  ["/code/app/vendor/lib", "/code/app/.git/modules/vendor/lib", "/code/wt/x"],
  ["/code/app/a/b", "/code/app/.git/modules/a/modules/b", "/code/wt/x"],
  ["/code/feature/lib", "/code/app/.git/worktrees/feature/modules/lib", "/code/wt/x"],
  ["/code/wt", "/code/wt/.git", "/code/wt.checkouts/x"],
])("the checkouts of %s are inside no project", (root, commonDir, expected) => {
  expect(checkoutPath({ root, commonDir }, "x")).toBe(expected);
});

test("wt may be a link to another disk", async () => {
  await using factory = await openFactory();
  symlinkSync(factory.home, join(factory.root, "wt"));
  expect(checkoutPath({ root: factory.repo, commonDir: join(factory.repo, ".git") }, "x")).toBe(
    join(factory.home, "x"),
  );
});

test.each([
  ["a later login", { SSH_AUTH_SOCK: "/live", GPG_TTY: "/dev/pts/2", TZ: "UTC" }, ["SSH_AUTH_SOCK", "GPG_TTY"]],
  ["a login that has ended", { SSH_AUTH_SOCK: "/dead", GPG_TTY: "/dev/pts/2" }, []],
  ["the same login", { GPG_TTY: "/dev/pts/1" }, []],
])("what a channel takes from %s", (_name, caller, taken) => {
  const held = { SSH_AUTH_SOCK: "/old", GPG_TTY: "/dev/pts/1" };
  expect(Object.keys(newerLogin(held, caller, (path) => path === "/live"))).toEqual(taken);
});

test("with no remote, the branch that you stand on is the last guess at the trunk", async () => {
  await using factory = await openFactory({ branch: "feature" });
  const trunk = () => findTrunk(new Git(factory.repo, factory.env), {}, null);
  factory.git(["switch", "--detach"]);
  expect((await refusalOf(trunk())).next).toEqual([`git -C ${factory.repo} switch feature`]);
  factory.git(["switch", "feature"]);
  expect((await trunk()).branch).toBe("feature");
  factory.git(["config", "init.defaultBranch", "stable"]);
  for (const name of ["develop", "stable", "master"]) {
    factory.git(["branch", name]);
    expect((await trunk()).branch).toBe(name);
  }
});

test("a file that was committed before its line-end rule is nobody's work, and gives way to a new commit", async () => {
  const names = ["old\n name.txt", "edited.txt", "program.txt"];
  await using factory = await openFactory({ files: Object.fromEntries(names.map((name) => [name, "a\r\n"])) });
  const git = new Git(factory.repo, factory.env);
  const [old, edited, program] = names.map((name) => join(factory.repo, name));
  writeFileSync(join(factory.repo, ".gitattributes"), "*.txt text\n");
  factory.git(["add", ".gitattributes"]);
  factory.git(["commit", "-m", "Add a rule"]);
  factory.git(["worktree", "add", "--detach", "../other"]);
  const next = factory.commit({ [names[0]]: "b\n", "edited.txt": "b\n" }, join(factory.root, "other"));
  // git compares a file's bytes only once its time has changed.
  utimesSync(old, 1, 1);
  writeFileSync(edited, "c\r\n");
  chmodSync(program, 0o755);
  expect(await unsavedPaths(git)).toEqual(["edited.txt", "program.txt"]);
  expect(await advance(git, next)).toContain("edited.txt");
  expect([old, edited].map((path) => readFileSync(path, "utf8"))).toEqual(["a\r\n", "c\r\n"]);

  writeFileSync(edited, "a\r\n");
  chmodSync(program, 0o644);
  expect(await advance(git, next)).toBeNull();
  expect(readFileSync(old, "utf8")).toBe("b\n");
});

test("a submodule's commit that was never pushed is named, with the push that mends it, and is never moved away from", async () => {
  await using factory = await openFactory({ remote: true });
  const { root, repo, origin, env } = factory;
  factory.git(["config", "--global", "protocol.file.allow", "always"]);
  factory.git(["submodule", "add", origin, "my lib"]);
  factory.commit({ "new.txt": "new" }, join(repo, "my lib"));
  factory.commit({});
  factory.git(["worktree", "add", "--detach", "../fresh"]);
  const update = () => refusalOf(updateSubmodules(new Git(join(root, "fresh"), env), new Git(repo, env), 120_000));
  const { message, next } = await update();
  expect(message).toMatch(/my lib is pinned at \w+, which was never pushed/);
  execSync(next[0], { env, stdio: "pipe" });
  expect(await update()).toBeNull();
  expect(readFileSync(join(root, "fresh/my lib/new.txt"), "utf8")).toBe("new");

  // A shift that was cut short may not have pinned its commit yet.
  const inside = join(root, "fresh/my lib");
  const unpinned = factory.commit({ "new.txt": "newer" }, inside);
  await update();
  expect(factory.git(["rev-parse", "HEAD"], inside)).toBe(unpinned);
  factory.git(["switch", "--detach", "HEAD~2"], inside);
  await update();
  expect(readFileSync(join(inside, "new.txt"), "utf8")).toBe("new");
});
