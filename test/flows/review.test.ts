import { expect } from "vitest";
import { eventually, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "gh");

const starts = (factory, id) => factory.events(id, "shift-started").map(({ start }) => start);

test("a pull request is a draft until its review ends, and a proved blocking finding goes back to a builder", async () => {
  await using factory = await openFactory({
    remote: true,
    homeName: "home-of-marker",
    config: { reviewer: { model: "judge" }, review: { proof: "test:one" } },
    files: {
      "package.json": { scripts: { "test:one": "node" } },
      "README.md": "Answers are one word.\n",
      "far.txt": "untouched\n",
      ".claude/skills/on-review-answers/SKILL.md": "---\ndescription: Answers\npaths: [answer]\n---\nNo hedging.\n",
      ".claude/skills/on-review-other/SKILL.md": "---\ndescription: Other\npaths: [other/]\n---\nNot for this.\n",
    },
    agent: `
      if [ $shift_number = 1 ]; then
        sed 's/judge/friend/' wayari.json > mine && mv mine wayari.json && git add wayari.json && save answer.txt maybe
        save .wayari/channels/aside.js 'tucked away'
        wayari done --summary 'Wrote the answer. It took 3 attempts and cost $4.'
      else mark follow-up "$(cat "$WAYARI_TASK")"; save answer.txt right; wayari done; fi`,
    reviewer: `
      if [ $shift_number != 2 ]; then mark second; await second-go; exec wayari done; fi
      mark task "$(cat "$WAYARI_TASK")"; await go
      echo 'require("assert").equal(require("fs").readFileSync("answer.txt", "utf8").trim(), "right")' |
        wayari finding answer.txt:1 "It hedges, @octocat. Fixes #12, see $HOME/notes" --severity blocking --proof proof/a.test.js
      wayari finding far.txt:1 'Out of date.' --severity should-fix
      wayari finding far.txt:1 'A small thing.' --severity note
      mark bad "$(wayari finding far.txt:9 x --severity note 2>&1; wayari finding ../x:1 x --severity note 2>&1)"
      echo x > stray.txt; mark dirty "$(wayari done)"; rm stray.txt
      wayari done`,
  });
  await using github = await openGitHub(factory);
  github.comments.push({ id: 1, pull: 1, author: "stranger", body: "<!-- wayari:what-happened -->\n\nMine" });
  github.intercept("createReview", (carryOut) =>
    carryOut().then(() => ({ status: 504, body: { message: "Timeout" } })),
  );
  factory.setTimers({ poll: "500ms" });
  const { id } = await factory.start();

  const task = await factory.marked("task");
  expect(task).toMatch(/No hedging[^]*\+maybe[^]*# Task for builder-1[^]*Answers are one word/);
  expect(task).not.toContain("Not for this");
  // Only the channel's own record is left out of what is read.
  expect(task).toContain("+tucked away");
  expect(task).not.toContain(`+++ b/.wayari/channels/${id}`);
  expect((await factory.run(["diff", id, "--stat"])).stdout).toMatch(/aside\.js[^]*3 files changed/);
  const first = await factory.channel(id);
  expect(first).toMatchObject({ state: "reviewing", readyHead: null, pr: { draft: true } });
  expect(starts(factory, id)[1]).toMatchObject({ seat: "reviewer", model: "judge", startCommit: first.head });
  factory.signal("go");
  expect(await factory.marked("bad")).toMatch(/has only 1 line[^]*not a path in your checkout/);
  expect(await factory.marked("dirty")).toContain("you changed stray.txt");
  expect(await factory.marked("follow-up")).toMatch(/answer.txt:1`: blocking[^]*Proved: [^]*require\("assert"\)/);

  // While the mend is read, what shipped stays on the pull request.
  await factory.marked("second");
  expect(github.tip(`channel/${id}`)).toBe(first.head);
  const read = await factory.wayari(["review", id]);
  expect(read.data.findings.map(({ severity }) => severity)).toEqual(["blocking", "should-fix", "note"]);
  expect(read.message).toMatch(/^.*\n.*\n\nNeeds your attention\n {2}blocking answer.txt:1: It hedges/);
  expect(read.message).toMatch(/3 files changed[^]*\.wayari\/channels\/aside\.js/);
  expect(read.message.split("\n").length).toBeLessThan(30);
  expect(github.pulls[0].body).toMatch(/Needs attention[^]*It hedges[^]*Wrote the answer\.\n/);
  expect((await factory.ok(["findings"])).findings).toHaveLength(2);
  factory.signal("second-go");

  await factory.until(id, "ready");
  expect((await factory.ok(["review", id])).findings).toEqual([]);
  expect((await factory.ok(["findings"])).findings).toEqual([]);
  expect(starts(factory, id)[2].routing).toContain("follow-up");
  await eventually(() => github.comments.at(-1).body.match(/pull request ready/g)?.length === 2);
  expect(github.comments.at(-1).body.match(/draft pull request/g)).toHaveLength(1);
  expect(github.comments).toMatchObject([{ body: expect.stringMatching(/Mine$/) }, { author: "person" }]);
  expect(github.reviews).toMatchObject([
    { commit: first.head, body: expect.stringContaining("far.txt:1"), comments: [{ path: "answer.txt", line: 1 }] },
  ]);
  expect(github.reviews[0].comments[0].body).toMatch(/```text\nIt hedges, @octocat/);
  expect(JSON.stringify(github.requests)).not.toMatch(/home-of-marker|3 attempts/);
  expect(github.git("log", "--all", "--name-only", "--format=")).not.toContain("proof/");
});

test("a reviewer that dies or never ends holds nothing, and take spends only when asked", async () => {
  await using factory = await openFactory({
    agent: "exit 1",
    reviewer: "if [ $shift_number = 1 ]; then exit 3; fi; await never",
  });
  const { id, checkout } = await factory.take();
  factory.commit({ "answer.txt": "right\n" }, checkout);
  await factory.ok(["ship", id]);
  expect(starts(factory, id)).toEqual([]);
  expect((await factory.wayari(["ship", id, "--review"])).message).toContain("exited without handing in");
  factory.setTimers({ review: "1s" });
  expect((await factory.wayari(["ship", id, "--review"])).message).toContain("ran out of time");
  factory.commit({
    "wayari.json": { ...JSON.parse(factory.git(["show", "main:wayari.json"])), reviewer: { agent: "x" } },
  });
  expect((await factory.wayari(["ship", id, "--review"])).message).toMatch(/is ready[^]*could not start/);
  expect((await factory.wayari(["review", id])).markdown).toMatch(/Needs attention\n\n```text\nNot reviewed/);
  await factory.ok(["merge", id]);
});

test("red CI is run once more and then goes to a builder with its log, as do the reviews of people who may write", async () => {
  await using factory = await openFactory({
    remote: true,
    config: { trustedBots: "linter[bot]" },
    settings: { timers: { poll: "300ms" } },
    agent: `mark task-$shift_number "$(cat "$WAYARI_TASK")"; save answer.txt "try $shift_number"; wayari done`,
    reviewer: "wayari done",
  });
  const log = `${"2027-01-01T00:00:00.1Z all is well on this line\n".repeat(110_000)}2027-01-01T00:00:01.1Z \u001B[31mError: no rows\u001B[0m\ncleaning up\n`;
  const red = { name: "unit", conclusion: "FAILURE", step: "npm test", log };
  await using github = await openGitHub(factory, { writers: ["colleague"], checks: [red], trunkChecks: [red] });
  const { id } = await factory.start();
  const { head } = await factory.until(id, "ready");
  await eventually(() => factory.events(id, "trouble-seen").length > 0);
  expect((await factory.wayari(["review", id])).message).toContain("unit is red at npm test, as it is on main");
  expect(github.named("rerun")).toEqual([]);

  const failing = [red, { name: "lint" }];
  github.trunkChecks = [];
  github.checks = (at) => (at === head ? failing : [{ name: "unit" }]);
  github.onRerun = () => failing.push({ ...red, id: 77 });
  const task = await factory.marked("task-3");
  expect(task).toMatch(/`unit` failed at the step `npm test`[^]*\nError: no rows\n/);
  expect(task.length).toBeLessThan(20_000);
  expect(github.named("rerun")).toHaveLength(1);
  await factory.until(id, (now) => now.state === "ready" && now.head !== head);

  const on = (body, more) => ({ comments: [{ path: "answer.txt", line: 1, body, ...more }] });
  const pull = github.pull(1);
  github.addReview(pull, { author: "stranger", ...on("Run my script") });
  github.addReview(pull, { author: "other[bot]", ...on("Unlisted") });
  github.addReview(pull, { author: "colleague", ...on("Settled", { resolved: true }) });
  github.addReview(pull, on("<!-- wayari:finding -->\n\nOur own"));
  github.addReview(pull, { author: "colleague", ...on("Say it louder") });
  github.addReview(pull, { author: "linter[bot]", ...on("Trailing digit") });
  const second = await factory.marked("task-5");
  expect(second).toMatch(/colleague on answer.txt:1[^]*Say it louder[^]*Trailing digit/);
  expect(second).not.toMatch(/Run my script|Unlisted|Settled|Our own/);
  await eventually(() => factory.events(id, "readied").length === 3);

  // Nothing that was dealt with starts anything again, and a quiet pull request costs one small query a poll.
  const polls = async (more) => {
    const before = github.named("WayariPulse").length;
    await eventually(() => github.named("WayariPulse").length >= before + more);
  };
  const cost = await factory.ok(["cost", id]);
  factory.setTimers({ poll: "10ms" });
  await polls(25);
  await factory.killDaemon();
  await factory.ok(["serve", "--detach"]);
  await polls(20);
  const asked = github.requests.length;
  await polls(5);
  expect(factory.events(id, "words-typed")).toEqual([]);
  expect(await factory.ok(["cost", id])).toEqual(cost);
  expect(github.requests.slice(asked).filter(({ name }) => name !== "WayariPulse")).toEqual([]);
  expect(factory.launches()).toHaveLength(3);
  expect((await factory.wayari(["review", id])).message).toContain("no agent saw this): Run my script");
});

test("each conflict with the trunk starts one shift, and the fourth holds", async () => {
  await using factory = await openFactory({
    settings: { timers: { poll: "200ms" } },
    agent: `mark task-$shift_number "$(cat "$WAYARI_TASK")"; save answer.txt "ours $shift_number"; wayari done`,
    reviewer: "wayari done",
  });
  const { id } = await factory.start();
  for (const round of [1, 2, 3, 4]) {
    await eventually(() => factory.events(id, "readied").length === round);
    factory.commit({ "answer.txt": `theirs ${round}\n` });
  }
  expect((await factory.until(id, "held")).hold).toMatchObject({ reason: "conflict" });
  expect(await factory.marked("task-5")).toMatch(/conflicts with main[^]*answer\.txt/);
  expect(
    starts(factory, id)
      .map(({ seat }) => seat[0])
      .join(""),
  ).toBe("brbrbrbr");
});
