/** The main job, in the kinds of repository and account that people really have. */

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { fetchBranch } from "../../src/forge/fetch.ts";
import { Git } from "../../src/system/git.ts";
import { pushRefs } from "../../src/system/git-transfer.ts";
import { CHECKS, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");
const agent = "save answer.txt right; wayari done";

/** Gives the channel as it was when ready. */
async function goalToMerge(factory, { cwd = factory.repo, trunk = "main" } = {}) {
  const { id } = (await factory.ok(["start", "fix the answer"], { cwd })).channel;
  const ready = await factory.until(id, "ready");
  expect((await factory.ok(["diff", id])).patch).toContain("+right");
  expect((await factory.ok(["merge", id], { cwd })).channel.state).toBe("merged");
  expect(factory.git(["show", `${trunk}:answer.txt`], cwd)).toBe("right");
  expect((await factory.ok(["clean"], { cwd })).kept).toEqual([]);
  expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
  return ready;
}

function recloned(factory, ...flags) {
  factory.commit({ "second.txt": "2" });
  factory.git(["push", "--quiet", "origin", "HEAD"]);
  rmSync(factory.repo, { recursive: true });
  factory.git(["clone", "--quiet", ...flags, `file://${factory.origin}`, factory.repo], factory.root);
}

test("a shallow clone, whose trunk and remote have other names, reached through a link, in German", async () => {
  const env = { LANG: "de_DE.UTF-8", LANGUAGE: "de", LC_ALL: "de_DE.UTF-8" };
  await using factory = await openFactory({
    agent,
    remote: true,
    branch: "entwicklung/größe",
    repoName: "mein Projekt",
    env,
  });
  recloned(factory, "--depth=1", "--origin=ferne");
  symlinkSync(factory.repo, join(factory.root, "link"));
  const { branch, readyHead } = await goalToMerge(factory, {
    cwd: join(factory.root, "link"),
    trunk: "entwicklung/größe",
  });
  expect(factory.git(["rev-parse", branch], factory.origin)).toBe(readyHead);
});

test("a bare clone", async () => {
  await using factory = await openFactory({ agent, remote: true });
  recloned(factory, "--bare");
  await goalToMerge(factory);
  expect((await factory.wayari(["atlas"])).reason).toBe("no-checkout");
});

test("a mirror clone, where a fetch would overwrite every branch and a push would send them all", async () => {
  await using factory = await openFactory({ agent, remote: true });
  recloned(factory, "--mirror");
  const { id, branch } = (await factory.ok(["start", "fix the answer"])).channel;
  const { readyHead } = await factory.until(id, "ready");
  expect(factory.git(["rev-parse", branch], factory.origin)).toBe(readyHead);

  const unpushed = factory.git(["commit-tree", "-p", readyHead, "-m", "More", `${readyHead}^{tree}`]);
  factory.git(["branch", "mine", unpushed]);
  factory.git(["branch", "mine", readyHead], factory.origin);
  const git = new Git(factory.repo, factory.env);
  await fetchBranch(git, "origin", "mine", 60_000);
  expect((await pushRefs(git, "origin", ["main:refs/heads/mine"], ["--force"], 60_000)).code).toBe(0);
  expect(factory.git(["rev-parse", "mine", "origin/mine"])).toBe(`${unpushed}\n${readyHead}`);
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:answer.txt"])).toBe("right");
});

test("a sparse checkout, whose gate still sees every file", async () => {
  const checks = { ...CHECKS, build: "test -f far/away.txt" };
  await using factory = await openFactory({
    agent,
    config: { checks },
    files: { "far/away.txt": "x", "near/by.txt": "x" },
  });
  factory.git(["sparse-checkout", "set", "near"]);
  await goalToMerge(factory);
  expect(existsSync(join(factory.repo, "far"))).toBe(false);
});

test("a dirty checkout and a personal git config, under a very long HOME", async () => {
  await using factory = await openFactory({
    agent,
    remote: true,
    homeName: `${"h".repeat(120)}/${"o".repeat(120)}`,
    files: { "notes.txt": "old\n" },
  });
  // oxfmt-ignore
  const personal = {
    "diff.noprefix": "true", "diff.mnemonicPrefix": "true", "diff.external": "false", "diff.relative": "true", "diff.renames": "copies",
    "color.ui": "always", "color.diff": "always", "status.showUntrackedFiles": "no", "status.branch": "true", "log.decorate": "full",
    "format.pretty": "oneline", "log.date": "relative", "log.follow": "true", "grep.column": "true", "grep.patternType": "perl",
    "merge.ff": "false", "merge.autoStash": "true", "merge.conflictStyle": "zdiff3", "pull.rebase": "true", "fetch.prune": "true",
    "push.default": "nothing", "push.followTags": "true", "branch.autoSetupMerge": "always", "worktree.guessRemote": "true",
    "core.abbrev": "12", "core.autocrlf": "input", "core.splitIndex": "true", "core.editor": "false", "column.ui": "always",
    "i18n.logOutputEncoding": "latin1", "user.useConfigOnly": "true", "commit.verbose": "true",
  };
  factory.git(["tag", "-am", "Private", "private-tag"]);
  for (const [key, value] of Object.entries(personal)) factory.git(["config", "--global", key, value]);
  writeFiles(factory.repo, { "notes.txt": "edited\n", "staged.txt": "staged\n", "loose.txt": "loose\n" });
  factory.git(["add", "staged.txt"]);
  await goalToMerge(factory);
  expect(factory.git(["status", "--porcelain", "--no-branch", "-uall"])).toBe(
    "M notes.txt\nA  staged.txt\n?? loose.txt",
  );
  expect(factory.git(["tag"], factory.origin)).toBe("");
  factory.commit({ "notes.txt": "new\n" }, factory.repo, "Größe");
  expect((await factory.ok(["atlas", "notes.txt"])).lastTouch.subject).toBe("Größe");
});

testWith("tmux", "ssh-keygen")("every commit is signed, and only the agent's meet the repository's hooks", async () => {
  await using factory = await openFactory({ agent });
  const key = join(factory.root, "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  for (const setting of [
    ["gpg.format", "ssh"],
    ["user.signingKey", key],
    ["commit.gpgSign", "true"],
  ])
    factory.git(["config", ...setting]);
  factory.addHooks(["commit-msg"], 'head -1 "$1" >> "$SIGNALS/hooked"');
  factory.addHooks(["post-checkout", "pre-merge-commit", "pre-push"], "exit 1");
  const first = factory.git(["rev-parse", "HEAD"]);
  await goalToMerge(factory);
  for (const commit of factory.git(["rev-list", `${first}..main`]).split("\n"))
    expect(factory.git(["cat-file", "commit", commit])).toContain("gpgsig");
  expect(await factory.marked("hooked")).toBe("Write answer.txt");
});

/** A login's ssh agent, with one key in it. */
async function logIn(socket, key) {
  const child = spawn("ssh-agent", ["-D", "-a", socket], { stdio: "ignore" });
  const ended = once(child, "exit");
  const env = { SSH_AUTH_SOCK: socket };
  await eventually(() => spawnSync("ssh-add", [key], { env: { PATH: process.env.PATH, ...env } }).status === 0);
  return { env, [Symbol.asyncDispose]: async () => void (child.kill(), await ended) };
}

testWith(
  "tmux",
  "ssh-keygen",
  "ssh-agent",
)("a merge at the next login signs with that login's key agent", async () => {
  await using factory = await openFactory({ agent });
  const key = join(factory.root, "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  factory.git(["config", "gpg.format", "ssh"]);
  factory.git(["config", "user.signingKey", `key::${readFileSync(`${key}.pub`, "utf8").trim()}`]);
  factory.git(["config", "commit.gpgSign", "true"]);
  let id;
  {
    await using evening = await logIn(join(factory.root, "evening"), key);
    ({ id } = (await factory.ok(["start", "fix the answer"], { env: evening.env })).channel);
    await factory.until(id, "ready");
  }
  factory.git(["commit", "--no-gpg-sign", "--allow-empty", "-m", "Move the trunk"]);
  expect(await factory.wayari(["merge", id])).toMatchObject({
    reason: "cannot-sign",
    next: [expect.stringContaining("commit-tree -S"), `wayari merge ${id}`],
  });
  expect((await factory.wayari(["doctor"])).markdown).toContain("| commits | miss |");
  await using morning = await logIn(join(factory.root, "morning"), key);
  await factory.ok(["merge", id], { env: morning.env });
  expect(factory.git(["cat-file", "commit", "main"])).toContain("gpgsig");
});

test("with no git identity and a git folder kept apart, a merge brings back nothing that the trunk dropped", async () => {
  await using factory = await openFactory({ agent });
  factory.commit({ "mistake.txt": "oops" });
  factory.git(["init", "--separate-git-dir", join(factory.root, "apart.git")]);
  writeFiles(factory.home, { ".gitconfig": "[user]\n\tuseConfigOnly = true\n" });
  const { id } = await factory.until((await factory.start()).id, "ready");
  factory.git(["reset", "--hard", "HEAD~"]);
  factory.git(["branch", "-m", "renamed"]);
  for (const verb of ["diff", "merge"]) expect((await factory.wayari([verb, id])).reason).toBe("no-trunk");
  factory.git(["branch", "-m", "main"]);
  expect(await factory.wayari(["merge", id])).toMatchObject({
    reason: "trunk-rewritten",
    message: expect.stringContaining("mistake.txt"),
  });
  await factory.ok(["ship", id]);
  expect((await factory.wayari(["review", id])).markdown).toContain("mistake.txt");
  await factory.ok(["merge", id]);
  expect(readFileSync(join(factory.repo, "answer.txt"), "utf8")).toBe("right\n");
});

test("a channel outlasts the worktree of a bare clone that it was started in, and a reworded trunk", async () => {
  await using factory = await openFactory({ agent, remote: true });
  recloned(factory, "--bare");
  const [main, feature] = ["main", "feature"].map((name) => join(factory.root, name));
  factory.git(["worktree", "add", main, "main"]);
  factory.git(["worktree", "add", feature]);
  const { id } = (await factory.ok(["start", "fix the answer"], { cwd: feature })).channel;
  await factory.until(id, "ready");
  factory.git(["worktree", "remove", feature]);
  factory.git(["commit", "--amend", "-m", "Say it better"], main);
  expect((await factory.ok(["diff", id])).patch).toContain("+right");
  await factory.ok(["merge", id]);
  expect(readFileSync(join(main, "answer.txt"), "utf8")).toBe("right\n");
});

testWith("tmux", "git-lfs")("a large file reaches the gate and the remote as itself", async () => {
  const checks = { ...CHECKS, build: "grep -q pixels old.bin && grep -q pixels new.bin" };
  await using factory = await openFactory({
    agent: `save new.bin 'new pixels'; ${agent}`,
    remote: true,
    config: { checks },
  });
  factory.git(["remote", "set-url", "origin", `file://${factory.origin}`]);
  factory.git(["lfs", "install"]);
  factory.git(["lfs", "track", "*.bin"]);
  factory.commit({ "old.bin": "old pixels" });
  const { branch } = await goalToMerge(factory);
  factory.git(["clone", "--quiet", "--branch", branch, `file://${factory.origin}`, "second"], factory.root);
  expect(readFileSync(join(factory.root, "second/new.bin"), "utf8")).toBe("new pixels\n");
});

test("a project in a subfolder, started from there", async () => {
  const scripts = {
    typecheck: "test -f ../answer.txt",
    build: "test -s ../answer.txt",
    test: "grep -q . ../answer.txt",
  };
  await using factory = await openFactory({
    agent,
    config: null,
    files: { "web/package.json": { name: "web", scripts } },
  });
  const cwd = join(factory.repo, "web");
  const refused = await factory.wayari(["start", "fix the answer"], { cwd });
  expect(refused).toMatchObject({ reason: "cannot-check", next: [expect.stringContaining("wayari init")] });
  await factory.ok(["init", "--accept"], { cwd });
  await goalToMerge(factory, { cwd });
});

test("a repository that was moved holds its channel by name, until it is back", async () => {
  await using factory = await openFactory({ agent });
  const { id, checkout } = await factory.until((await factory.start()).id, "ready");
  const away = { cwd: factory.root };
  renameSync(factory.repo, `${factory.repo}-moved`);
  for (const verb of ["diff", "ship", "merge"])
    expect(await factory.wayari([verb, id], away)).toMatchObject({ reason: "repository-gone" });
  expect(await factory.wayari(["gate"], { cwd: checkout })).toMatchObject({ reason: "repository-gone" });
  renameSync(`${factory.repo}-moved`, factory.repo);
  await factory.wayari(["resume", id]);
  expect((await factory.ok(["merge", id])).channel.state).toBe("merged");
});
