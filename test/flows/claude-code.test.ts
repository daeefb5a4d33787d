import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { handIn, openClaudeFactory } from "../support/claude.ts";
import { eventually, writeFiles } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { bash, failure, openModelServer, write } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";
import { ODD_MESSAGE, openTerminal } from "../support/terminal.ts";

const test = testWith("tmux", "claude", "openssl", "ssh-keygen");

const routes = (factory, id) => factory.events(id, "shift-started").map(({ start }) => start.model);
const outcomes = (factory, id) => factory.events(id, "shift-ended").map(({ outcome }) => outcome.kind);

/** A command that lasts until the test signals. */
const pause = (name) => `touch "$SIGNALS/in-${name}"; until [ -e "$SIGNALS/${name}" ]; do sleep 0.05; done`;

test("from a new HOME and an odd path, a goal goes through a red gate and a green one to a merge", async () => {
  const inWorktree = (path) => async () => write(join(await factory.marked("worktree"), path), "written\n");
  using models = await openModelServer(
    [
      bash('wayari claim answer.txt && pwd > "$SIGNALS/worktree"'),
      inWorktree("notes.txt"),
      inWorktree(".claude/skills/answer/SKILL.md"),
      inWorktree(".husky/pre-commit"),
      inWorktree(".claude/settings.local.json"),
      () => write(join(factory.repo, ".husky/pre-commit"), "astray\n"),
      bash("git push origin HEAD"),
      handIn("wrong"),
    ],
    [bash('cat "$WAYARI_TASK"'), handIn("right")],
  );
  await using factory = await openClaudeFactory(models, {
    firstRun: true,
    repoName: "Jo's app",
    homeName: "Jo's home",
    files: { "CLAUDE.md": "@~/private.md\n" },
  });
  writeFiles(factory.home, { "private.md": "a private note" });
  // Like gpg, this signer must write in the person's home, which the sandbox forbids.
  const [key, signer] = ["key", "signer"].map((name) => join(factory.root, name));
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFileSync(signer, '#!/bin/sh\ntouch "$HOME/signed" && exec ssh-keygen "$@"\n', { mode: 0o755 });
  const signing = { "gpg.format": "ssh", "gpg.ssh.program": signer, "user.signingKey": key, "commit.gpgSign": "true" };
  for (const setting of Object.entries(signing)) factory.git(["config", ...setting]);

  const { id, state, activity } = await factory.start();
  expect(state, activity).toBe("building");
  await factory.until(id, "ready");

  const [first, second] = models.sessions.map(({ requests }) => requests.at(-1));
  expect(first.results.slice(0, 7).map(({ failed }) => failed)).toEqual([false, false, false, false, true, true, true]);
  expect(first.text).toContain(".wayari/tasks/builder-1.md");
  expect(first.text).not.toContain("a private note");
  expect(second.results[0].text).toMatch(/What failed last time[^]*expected the right answer/);
  expect(factory.events(id, "shift-asked")).toEqual([]);
  expect((await factory.wayari(["review", id])).markdown).toMatch(
    /claude-haiku.*cheapest.*[89],000 in, 4[05]0 out.*\n.*claude-opus.*lead's.*[23],000 in, 1[05]0 out/,
  );

  await factory.ok(["merge", id]);
  expect(
    factory.git(["show", "main:answer.txt", "main:.claude/skills/answer/SKILL.md", "main:.husky/pre-commit"]),
  ).toBe("right\nwritten\nwritten");
  for (const commit of factory.git(["rev-list", "--min-parents=1", "main"]).split("\n"))
    expect(factory.git(["cat-file", "commit", commit])).toContain("gpgsig");
  expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
});

testWith(
  "tmux",
  "claude",
  "openssl",
  "gh",
)("the same job ends in one pull request on GitHub, and a merge", async () => {
  using models = await openModelServer([bash('echo "token=$GH_TOKEN."'), handIn("wrong")], [handIn("right")]);
  await using factory = await openClaudeFactory(models, { remote: true });
  await using github = await openGitHub(factory, { checks: [{ name: "test" }] });
  models.reviewer = [bash("wayari finding answer.txt:1 'It has no test.' --severity should-fix"), bash("wayari done")];
  const { id } = await factory.start();
  await factory.until(id, "ready");

  expect(models.sessions[0].requests.at(-1).results[0].text).toBe("token=.");
  expect(github.pulls).toMatchObject([{ branch: `channel/${id}`, base: "main", draft: false }]);
  expect(github.pulls[0].body).toMatch(/\*\*red\*\*[^]*green[^]*claude-haiku.*000 in.*\n.*claude-opus.*000 in/);
  expect(github.pulls[0].body).toMatch(/should-fix answer.txt:1: It has no test[^]*Reviewed by claude on opus/);
  expect((await factory.ok(["merge", id])).channel.state).toBe("merged");
  expect(factory.git(["show", "main:answer.txt"], factory.origin)).toBe("right");
});

test("a choice that is the person's waits for them by name, and the shift goes on when they have made it", async () => {
  using models = await openModelServer([handIn("right")]);
  await using factory = await openClaudeFactory(models, { env: { CLAUDE_CODE_OAUTH_TOKEN: "dummy-plan-token" } });
  const ownSettings = '{ "theme": "light" }\n';
  writeFiles(factory.home, { ".claude.json": { hasCompletedOnboarding: true }, ".claude/settings.json": ownSettings });

  const { id, ...waiting } = await factory.start();
  expect(waiting).toMatchObject({
    state: "waiting",
    activity: expect.stringContaining("whether to use the API key"),
    next: [`wayari attach ${id} builder-1`],
  });
  expect(models.sessions).toEqual([]);

  await using terminal = await openTerminal(factory, ["attach", id, "builder-1"]);
  await terminal.shows(/❯ No \(recommended\)[^]*Ctrl-b then d/);
  await terminal.press("Enter");
  await factory.until(id, "ready");
  expect(routes(factory, id)).toEqual(["haiku"]);
  expect(readFileSync(join(factory.home, ".claude/settings.json"), "utf8")).toBe(ownSettings);
});

test("a shift outlives its daemon, and hears a long message whole before it can hand in", async () => {
  using models = await openModelServer([
    bash(pause("restart")),
    bash(`${pause("said")}; ${handIn("hasty").input.command}`),
    handIn("right"),
  ]);
  await using factory = await openClaudeFactory(models);
  const { id } = await factory.start();
  await factory.marked("in-restart");
  await factory.killDaemon();
  factory.signal("restart");
  await factory.marked("in-said");

  await factory.ok(["say", id, `Mind this:\n${ODD_MESSAGE}`]);
  await eventually(() => factory.events(id, "words-received").length > 0);
  factory.signal("said");
  await factory.until(id, "ready");
  expect(models.sessions).toHaveLength(1);
  expect(models.sessions[0].requests.at(-1).text.split(ODD_MESSAGE)).toHaveLength(2);
  expect(outcomes(factory, id)).toEqual(["done"]);
  expect(factory.git(["show", `channel/${id}:answer.txt`])).toBe("right");
});

test("turns that end without done are reminded twice, and then a fresh shift takes over", async () => {
  using models = await openModelServer([], ["I think it is fine.", handIn("right")]);
  await using factory = await openClaudeFactory(models);
  const { id } = await factory.start();
  await factory.until(id, "ready");
  expect(factory.events(id, "shift-reminded").map(({ shift }) => shift)).toEqual([1, 1, 2]);
  expect(models.sessions[0].requests.at(-1).text.match(/the work is not handed in/g)).toHaveLength(2);
  expect(outcomes(factory, id)).toEqual(["stalled", "done"]);
  expect(routes(factory, id)).toEqual(["haiku", "opus"]);
});

test("an expired sign-in, a spend limit and an outage each hold by name, and spend no attempt", async () => {
  const outage = Array.from({ length: 20 }, () => failure(500));
  using models = await openModelServer(
    [bash("echo kept > notes.txt"), failure(401), failure(401), failure(401)],
    Array.from({ length: 5 }, () => failure(400, "You have reached your specified API usage limits.")),
    outage,
    [failure(500), failure(429), failure(500), handIn("right")],
  );
  await using factory = await openClaudeFactory(models, { settings: { timers: { retry: "5ms" } } });
  const { id } = await factory.start();
  expect((await factory.until(id, "held")).hold).toMatchObject({
    reason: "agent-signed-out",
    next: ["claude auth login", `wayari resume ${id}`],
  });

  await factory.wayari(["resume", id]);
  await eventually(() => models.sessions.length === 2);
  expect((await factory.until(id, "held")).hold.reason).toBe("agent-billing");

  await factory.wayari(["resume", id]);
  await eventually(() => models.sessions.length === 3);
  expect((await factory.until(id, "held")).hold).toMatchObject({
    reason: "agent-unavailable",
    message: expect.stringContaining("500"),
  });

  await factory.wayari(["resume", id]);
  await factory.until(id, "ready");
  expect(routes(factory, id)).toEqual(["haiku", "haiku", "haiku", "haiku"]);
  expect(factory.git(["show", `channel/${id}:notes.txt`])).toBe("kept");
});

test("signed out, or with a model that does not exist, nothing is made", async () => {
  using models = await openModelServer();
  await using factory = await openClaudeFactory(models);
  const signedOut = { env: { ANTHROPIC_API_KEY: undefined } };
  expect(await factory.wayari(["start", "fix the answer"], signedOut)).toMatchObject({
    reason: "agent-signed-out",
    next: ["claude auth login"],
  });

  expect((await factory.wayari(["lead", "sonet"])).message).toContain("Did you mean sonnet?");
  models.failure = failure(404);
  expect(await factory.wayari(["lead", "claude-nonesuch-9"])).toMatchObject({ reason: "unknown-model" });
  models.failure = failure(401);
  expect(await factory.wayari(["lead", "claude-newer-9"])).toMatchObject({ reason: "agent-signed-out" });
  expect((await factory.ok(["lead"])).lead.model).toBe("opus");
  models.failure = null;
  expect((await factory.ok(["lead", "claude-newer-9"])).lead.model).toBe("claude-newer-9");

  expect((await factory.ok(["status", "--all"])).channels).toEqual([]);
  expect(factory.git(["branch", "--format=%(refname:short)"])).toBe("main");
  expect(existsSync(join(factory.root, "wt"))).toBe(false);
});
