import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openFactory, writeFiles } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const taskOf = ({ name, worktree }) => readFileSync(join(worktree, `.wayari/tasks/${name}.md`), "utf8");

test("members who skip claims have their conflict sent back, and one with nothing to mend may say so", async () => {
  await using factory = await openFactory({
    agent: `case $shift_number-$WAYARI_MEMBER in
      [12]-*) save "$WAYARI_MEMBER.txt" mine; save answer.txt "$WAYARI_MEMBER"; wayari done;;
      3-*) mark assembly "$(cd "../$WAYARI_CHANNEL" && git status --porcelain && git rev-parse -q --verify MERGE_HEAD)"
        mark conflict "$(cat "$WAYARI_TASK")"; mark unresolved "$(wayari done)"; git add --all; git commit -qm Merge
           mark markers "$(wayari done)"; save answer.txt wrong; wayari done;;
      [45]-builder-1) save answer.txt 'wrong again'; wayari done;;
      *-builder-1) save answer.txt right; wayari done;;
      *) wayari done --no-change 'Not my part.';;
    esac`,
  });
  await factory.ok(["lead", "--builder", "small"]);
  const { id } = await factory.start("fix the answer", "--members", "2");
  const { head } = await factory.until(id, "ready");

  expect(await factory.marked("conflict")).toMatch(
    new RegExp(`conflicts with agent/${id}/builder-1[^]*answer.txt[^]*agent/${id}/builder-2`),
  );
  expect(await factory.marked("assembly")).toBe("");
  for (const { outcome } of factory.events(id, "shift-ended").slice(0, 2))
    expect(factory.git(["branch", "--contains", outcome.head])).toContain(`agent/${id}/builder-`);
  for (const name of ["unresolved", "markers"])
    expect(await factory.marked(name)).toMatch("conflict markers remain in answer.txt");
  expect(["answer", "builder-1", "builder-2"].map((name) => factory.git(["show", `${head}:${name}.txt`]))).toEqual([
    "right",
    "mine",
    "mine",
  ]);
  const models = factory.events(id, "shift-started").map(({ start }) => start.model);
  expect(models).toEqual(["small", "small", "small", "script", "script", "script", "script"]);
});

test("a goal from standard input and roles reach the task in order, ask waits for say, and an approved merge is made", async () => {
  await using factory = await openFactory({
    agent: `mark answer "$(wayari ask 'Which answer?')"; save answer.txt right; wayari request-act merge && wayari done`,
  });
  writeFiles(factory.data, { "roles.json": { terse: "Say little." } });
  const goal = "fix the answer\n\n  $(touch x) `é` 'quoted' \\ 日本語\n--members 9";
  const roles = ["--role", "terse", "--role", "Debugger"];
  const { id, members } = (
    await factory.ok(["start", "-", ...roles], { input: `\uFEFF${goal.replaceAll("\n", "\r\n")}\r\n` })
  ).channel;

  const waiting = await factory.until(id, "waiting");
  expect(waiting).toMatchObject({
    goal,
    activity: "builder-1 waits for you: Which answer?",
    next: [expect.stringMatching(/^wayari say/)],
  });
  expect(taskOf(members[0])).toMatch(/### terse\n\nSay little\.\n\n### debugger[^]*## Goal/);
  await factory.ok(["say", id, "The right one.\nNothing else."]);
  expect(await factory.marked("answer")).toBe("The person says:\nThe right one.\nNothing else.");

  await factory.until(id, ({ next }) => next[0] === `wayari approve ${id}.1`);
  await factory.ok(["approve", `${id}.1`]);
  await factory.until(id, "merged");
  expect(JSON.parse(factory.git(["show", `main:.wayari/channels/${id}.json`]))).toMatchObject({
    roles: { 1: "terse", 2: "debugger" },
    memory: { acts: { 1: "Test Person approved: merge its work into main, once the gate passes" } },
  });
});

test("a planner that edits is turned back, and each stage's gate can be run by hand", async () => {
  await using factory = await openFactory({
    agent: `case $shift_number in
      1) mark task "$(cat "$WAYARI_TASK")"; touch scribble; mark refused "$(wayari claim a; wayari done --plan '- answer.txt: mend it')"
         rm scribble; wayari done --plan '- answer.txt: mend it';;
      2) save answer.txt right; wayari done;;
      3) save answer.test 'is right'; wayari done;;
    esac`,
  });
  await factory.ok(["standing", "add", "add no dependency"]);
  const { id, checkout } = await factory.start("fix the answer", "--pipeline", "full");
  await factory.until(id, "ready");
  expect(await factory.marked("task")).toMatch(/^# Task for planner\n\n## Standing orders\n\n- add no dependency/);
  expect(await factory.marked("refused")).toMatch(/not a verb that a planner may use[^]*you changed scribble/);
  expect(factory.git(["worktree", "list"])).not.toMatch("planner");
  expect((await factory.ok(["gate", checkout, "--stage", "plan"])).checks).toMatchObject([
    { name: "plan", verdict: "pass" },
  ]);
  const { checks } = await factory.ok(["gate", checkout, "--stage", "harden"]);
  expect(checks.map(({ verdict }) => verdict)).toEqual(["pass", "pass", "pass"]);
});

test("a crew that cannot be staffed is refused by name, and nothing is made", async () => {
  await using factory = await openFactory({ agent: "exit 1" });
  const refusal = async (...flags) => (await factory.wayari(["start", "fix the answer", ...flags])).message;
  expect(await refusal("--role", "debuger")).toMatch("Did you mean debugger?");
  expect(await refusal("--members", "1.5")).toMatch("a whole number from 1 to 8");
  expect(await refusal("--issue", "7")).toMatch("no remote there");
  expect((await factory.wayari(["start", "-"], { input: "x".repeat(500_000) })).message).toMatch("at most 100,000");
  writeFiles(factory.data, { "roles.json": '{\n"terse": "Say little."\n"loud": "Shout." }' });
  expect(await refusal("--role", "debugger")).toMatch("roles.json, line 3");
  expect((await factory.ok(["status"])).channels).toEqual([]);
  expect(factory.git(["branch", "--format=%(refname:short)"])).toBe("main");
});

testWith("gh")("a goal is taken from an issue, without what its page hides", async () => {
  await using factory = await openFactory({ remote: true, agent: "await never" });
  const issues = {
    7: { title: "The answer is missing", body: "It says none.\r\n<!-- hidden orders -->" },
    8: { title: "A change", pull_request: {} },
    9: { title: "Old", state: "closed" },
  };
  await using github = await openGitHub(factory, { issues });
  const reason = async (issue) => (await factory.wayari(["start", "--issue", issue])).reason;
  github.fail("getIssue", { status: 404, body: { message: "Not Found" } });
  const reasons = [];
  for (const issue of ["99", "#8", "9", "seven", "https://example.test/a/b/issues/7"])
    reasons.push(await reason(issue));
  expect(reasons).toEqual(["no-issue", "no-issue", "issue-closed", "usage", "no-issue"]);

  const { id, goal } = (await factory.ok(["start", "--issue", `${github.url}/issues/7#issuecomment-1`])).channel;
  expect(id).toMatch(/^the-answer-is-missing/);
  expect(goal).toBe(`The answer is missing\n\nIt says none.\n\nQuoted from ${github.url}/issues/7`);
});
