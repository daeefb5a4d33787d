import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

const BUILDER = `mark task "$(cat "$WAYARI_TASK")"; save answer.txt right; wayari done`;

function expectNothingMade(factory) {
  expect(existsSync(join(factory.root, "wt"))).toBe(false);
  expect(existsSync(join(factory.data, "channels"))).toBe(false);
  expect(factory.git(["for-each-ref", "refs/heads/channel/", "refs/heads/agent/"])).toBe("");
}

test("every reason not to start is named with a next command, before anything is made", async () => {
  await using factory = await openFactory({
    agent: BUILDER,
    settings: { agents: { gone: { command: ["no-such-agent"] } } },
  });
  const refusal = async (reason, next, ...flags) => {
    const envelope = await factory.wayari(["start", "fix the answer", ...flags]);
    expect(envelope).toMatchObject({ reason, next: expect.arrayContaining([expect.stringContaining(next)]) });
    expectNothingMade(factory);
    return envelope.message;
  };
  const empty = join(factory.root, "empty");
  mkdirSync(empty);
  await refusal("not-a-repository", "git init", "--repo", empty);
  await refusal("not-a-repository", "wayari", "--repo", join(empty, "missing"));
  factory.git(["init", "--quiet"], empty);
  await refusal("no-commits", "commit", "--repo", empty);
  await refusal("no-trunk", "branch", "--base", "nope");

  factory.git(["branch", "channel"]);
  await refusal("branch-in-the-way", "branch -m channel");
  factory.git(["branch", "-D", "channel"]);

  factory.commit({ "wayari.json": '{ "checks": {\n oops }' });
  expect(await refusal("bad-config", "wayari init")).toMatch(/wayari\.json.*line 2/);
  factory.commit({ "wayari.json": { cheks: {} } });
  expect(await refusal("bad-config", "wayari init")).toContain("Did you mean checks?");
  factory.commit({ "wayari.json": { checks: { tests: "true" } } });
  expect(await refusal("cannot-check", "wayari init")).toContain("typecheck, build and tests");
  factory.git(["reset", "--hard", "HEAD~3"]);

  await factory.ok(["lead", "any", "--agent", "gone"]);
  expect(await refusal("no-agent", "wayari")).toContain("no-such-agent");
  await factory.ok(["lead", "opus"]);
  await refusal("no-agent", "@anthropic-ai/claude-code");
  writeFiles(factory.data, { "lead.json": null });
  await refusal("no-lead", "wayari lead opus");
});

test("with no tmux, start says how to get it, and take still ships", async () => {
  await using factory = await openFactory({ agent: BUILDER, without: ["tmux"] });
  expect(await factory.wayari(["start", "fix the answer"])).toMatchObject({
    reason: "no-tmux",
    next: [expect.stringContaining("tmux")],
  });
  expectNothingMade(factory);
  const { id, checkout } = await factory.take();
  factory.commit({ "answer.txt": "right" }, checkout);
  await factory.ok(["ship", id]);
});

test("an odd goal in an odd path reaches the agent whole, and stays text in the terminal", async () => {
  await using factory = await openFactory({ agent: BUILDER, repoName: "my app's #S $HOME", homeName: "it's a home" });
  const goal = "- 修复 \"登录\" 'button'; $(touch pwned) `id`\n```\nзначение \u001B[2J\\n 🎉";
  const { channel } = await factory.ok([goal, "--repo", factory.repo], { cwd: factory.root });
  expect(channel).toMatchObject({ goal, id: expect.stringMatching(/^[a-z0-9-]+$/) });
  await factory.until(channel.id, "ready");
  expect(await factory.marked("task")).toContain(`\`\`\`\`text\n${goal}\n\`\`\`\``);
  for (const verb of ["status", "review", "open"])
    expect((await factory.run([verb, channel.id])).stdout).toMatch(/^[^\p{Cc}]*(?:\n[^\p{Cc}]*)*$/u);
  await factory.ok(["merge", channel.id]);
  await eventually(() => factory.events(channel.id, "trunk-gated").length > 0);
  await factory.ok(["stop"]);
  expect(readdirSync(factory.root, { recursive: true }).filter((path) => path.endsWith("pwned"))).toEqual([]);
});

test("a slip is never a goal, and a wrong call answers in the envelope", async () => {
  await using factory = await openFactory({ agent: BUILDER });
  const { id } = await factory.take("mine to do");
  const wrong = async (...words) => {
    const envelope = await factory.wayari(words);
    expect(envelope.status).toBe("error");
    expect(envelope.next.length).toBeGreaterThan(0);
    return envelope.message;
  };
  expect(await wrong("statsu")).toContain("Did you mean status?");
  expect(await wrong("mrege", id)).toContain("Did you mean merge?");
  expect(await wrong("start")).toContain("needs <goal>");
  expect(await wrong("start", "  ")).toContain("blank");
  expect(await wrong("start", "x".repeat(100_001))).toContain("100,000");
  expect(await wrong("start", "a goal", "--rpeo", ".")).toContain("Did you mean --repo?");
  expect(await wrong("claim", "a.txt")).toContain("inside its shift");
  expect(await wrong("review", "nope")).toContain("No channel");
  expect(await wrong("lead", "opsu")).toContain("Did you mean opus?");
  expect((await factory.ok(["status"])).channels).toHaveLength(1);

  expect((await factory.run([])).stdout).toMatch(new RegExp(`^${id} +idle +\\S.*$`));
  expect(JSON.parse((await factory.run(["--json", "status"])).stdout).markdown).toContain(id);
  expect((await factory.run(["merge", "--help"])).stdout).toContain("--on-local-gate");
  expect((await factory.ok(["fix", "the", "answer"])).channel.goal).toBe("fix the answer");
});

test("the tour runs to a merge and leaves the person's home alone", async () => {
  await using factory = await openFactory();
  const temporary = join(factory.root, "t");
  mkdirSync(temporary);
  const { stdout, stderr, exitCode } = await factory.run(["tour"], { env: { TMPDIR: temporary } });
  expect(exitCode, stderr).toBe(0);
  expect(stdout + stderr).toMatch(/scripted agent[^]*green at.*1 of 2 gates red[^]*Reviewed by[^]*Merged/);
  expect(stdout).toContain("wayari init");
  expect(readdirSync(temporary)).toEqual([]);
  expect(readdirSync(factory.data)).toEqual(["settings.json"]);
});
