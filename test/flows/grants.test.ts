import { execa } from "execa";
import { expect } from "vitest";
import { movableClock } from "../support/clock.ts";
import { CHECKS, eventually, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { clientOf } from "../support/mcp.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "gh");

async function shipped(factory, goal, files, ...flags) {
  const { id, checkout } = await factory.take(goal, ...flags);
  factory.commit(files, checkout);
  return (await factory.ok(["ship", id])).channel;
}

const lineOf = async (factory, id) => (await factory.ok(["grant"])).grants.find(({ channel }) => channel === id);

test("a stack waits for its blocker, outlives a squash, and merges in order under a grant that survives a restart", async () => {
  await using factory = await openFactory({
    remote: true,
    settings: { timers: { grant: "2s", poll: "2s", request: "300ms" } },
    agent: `
      case $WAYARI_CHANNEL in
        first*) await go; save draft.txt scaffold; save answer.txt one;;
        second*) mark cut "$(cat answer.txt)"; git rm -q draft.txt; save answer.txt two;;
        third*) save other.txt other; wayari request-act merge; mark asked $?;;
        *) save other-too.txt other;;
      esac
      wayari done`,
  });
  const clock = movableClock(factory);
  await using github = await openGitHub(factory, { methods: ["SQUASH"], checks: [{ name: "unit", status: "QUEUED" }] });
  const first = await factory.start("first");
  const second = await factory.start("second", "--after", "first");
  expect(second).toMatchObject({ state: "waiting", activity: `waits for ${first.id} to ship` });
  for (const flags of [[], ["--hours", "8.5"], ["--hours", "0"]])
    expect((await factory.wayari(["grant", "merge", first.id, ...flags])).reason).toBe("usage");
  const dropped = await factory.start("fourth");
  await factory.ok(["grant", "merge", first.id, second.id, dropped.id, "--hours", "8"]);
  const unnamed = await factory.start("third");

  factory.signal("go");
  expect(await factory.marked("cut")).toBe("one");
  await factory.until(second.id, "ready");
  const pull = github.pulls.find(({ branch }) => branch === second.branch);
  expect(pull.base).toBe(first.branch);
  await factory.until(unnamed.id, "ready");
  expect(await factory.marked("asked")).toBe("1");
  await using mcp = await clientOf(factory);
  expect((await mcp.envelope("merge", { channel: unnamed.id })).reason).toBe("needs-person");
  await factory.until(dropped.id, "ready");
  await factory.ok(["archive", dropped.id]);
  expect((await factory.ok(["graph"])).channels.map(({ id }) => id)).toEqual([unnamed.id, first.id, second.id]);
  expect((await factory.wayari(["merge", second.id])).reason).toBe("blocker-unmerged");
  await eventually(async () =>
    (await lineOf(factory, first.id)).unmet.some(({ condition }) => condition === "checks-pending"),
  );
  expect((await lineOf(factory, second.id)).unmet).toMatchObject([{ condition: "stack" }]);

  const { tmux } = await factory.ok(["status"]);
  await factory.killDaemon();
  await execa("tmux", ["-S", tmux, "kill-server"], { reject: false });
  const branchesOf = ({ id }) =>
    [factory.repo, factory.origin].map((dir) => factory.git(["branch", "--list", "-v", `*/${id}*`], dir));
  const leftAs = branchesOf(dropped);
  expect((await factory.wayari(["grant"])).message).toContain("No daemon is running");
  github.checks = [{ name: "unit" }];
  const droppedEvents = factory.events(dropped.id);
  await factory.ok(["serve", "--detach"]);
  clock.advance("10m");
  await factory.until(second.id, "merged");
  expect(factory.events(dropped.id)).toEqual(droppedEvents);
  expect(github.pulls.find(({ branch }) => branch === dropped.branch).state).toBe("OPEN");
  expect(pull).toMatchObject({ base: "main", state: "MERGED" });
  expect(github.git("show", "main:answer.txt")).toBe("two");
  expect(github.git("ls-tree", "--name-only", "main")).not.toMatch(/draft|other/);
  expect(github.git("rev-list", "--count", "main")).toBe("3");
  expect(factory.launches()).toHaveLength(4);
  expect(branchesOf(dropped)).toEqual(leftAs);
  expect(github.named("PullRequestMerge")).toHaveLength(2);
  expect(factory.events(second.id, "gated").at(-1).run.stage).toBe("merge");
  expect((await factory.wayari(["grant"])).message).toMatch(
    /^Merged\n.*first.*under the grant\n.*second.*under the grant\n\nEnded\n.*fourth.*archived.*$/,
  );
  expect((await factory.channel(unnamed.id)).state).toBe("ready");
});

test("a grant never enters a queue, sees a late review, and ends with a revoke in mid-merge or an archive", async () => {
  await using factory = await openFactory({
    remote: true,
    settings: { timers: { grant: "200ms" } },
    config: {
      checks: { ...CHECKS, build: 'while test -e "$SIGNALS/slow" && ! test -e "$SIGNALS/end"; do sleep 0.05; done' },
    },
    agent: "save answer.txt right; wayari done",
  });
  await using github = await openGitHub(factory, { mergeQueue: true });
  const { id } = await factory.start("fix the answer", "--no-follow");
  await factory.until(id, "ready");
  const waitsFor = (wanted) =>
    eventually(async () => (await lineOf(factory, id)).unmet.some(({ condition }) => condition === wanted));
  await factory.ok(["grant", "merge", id, "--hours", "1"]);
  await waitsFor("merge-queue");

  factory.signal("slow");
  github.mergeQueue = false;
  await eventually(async () => (await factory.channel(id)).activity === "merging into main");
  await factory.ok(["grant", "revoke", "--all"]);
  await factory.until(id, "ready");
  expect(await lineOf(factory, id)).toMatchObject({ state: "waiting", message: "you revoked the grant" });

  github.addReview(github.pull(1), { state: "CHANGES_REQUESTED", body: "Not like this" });
  factory.signal("end");
  await factory.ok(["grant", "merge", id, "--hours", "1"]);
  await waitsFor("comments");
  await factory.ok(["archive", id]);
  expect((await lineOf(factory, id)).state).toBe("ended");
  expect(github.pulls).toMatchObject([{ state: "OPEN" }]);
  expect(github.named("WayariEnqueue")).toEqual([]);
  expect(factory.launches()).toHaveLength(1);
});

test("merge brings a branch up to date and waits for CI, unless that alters the change, and names a missing approval", async () => {
  await using factory = await openFactory({
    remote: true,
    files: { ".github/workflows/ci.yml": "on: pull_request\n" },
  });
  await using github = await openGitHub(factory, { strict: true, checks: [{ name: "unit" }] });
  const { id, head } = await shipped(factory, "fix", { "answer.txt": "right\n", "both.txt": "both\n" });
  await factory.ok(["review", id]);
  github.commit("main", { "both.txt": "both\n" });
  github.overrides = { reviewDecision: "REVIEW_REQUIRED" };
  expect((await factory.wayari(["merge", id])).message).toContain("needs an approving review");
  expect(github.tip(`channel/${id}`)).toBe(head);
  github.overrides = {};
  expect((await factory.wayari(["merge", id])).reason).toBe("head-moved");

  const read = (await factory.ok(["review", id])).head;
  github.commit("main", { "other.txt": "other\n" });
  github.checks = (at) => [{ name: "unit", status: at === read ? "COMPLETED" : "QUEUED" }];
  const merging = factory.wayari(["merge", id, "--head", read]);
  await eventually(() => factory.events(id, "merge-ordered").at(-1).order.awaitsChecks);
  const looks = github.named("WayariPullRequest").length;
  await eventually(() => github.named("WayariPullRequest").length > looks + 1);
  expect(github.pull(1).state).toBe("OPEN");
  github.checks = [{ name: "unit" }];
  expect((await merging).reason).toBe("merged");
  expect(factory.events(id, "gated").at(-1).run.head).toBe(github.pull(1).frozenHead);
});

test("a follower that was merged into its blocker is not merged, and a rate limit is waited out", async () => {
  await using factory = await openFactory({ remote: true });
  await using github = await openGitHub(factory, { methods: ["SQUASH"] });
  const first = await shipped(factory, "first", { "answer.txt": "one\n" });
  const { id, checkout } = await factory.take("second", "--after", first.id);
  factory.commit({ "answer.txt": "two\n" }, checkout);
  await eventually(() => factory.events(first.id, "reported").length > 0);

  github.fail("createPull", { status: 403, body: { message: "API rate limit exceeded for user ID 1." } });
  github.intercept("/rate_limit", (carryOut) => {
    github.allowance = { remaining: 0, reset: Math.ceil(Date.now() / 1000) + 4 };
    return carryOut();
  });
  await factory.wayari(["ship", id]);
  await factory.until(id, "ready");
  expect(factory.events(id, "setback")).toMatchObject([{ notBefore: expect.any(Number) }]);
  expect(factory.events(id, "pr-seen")[0].at).toBeGreaterThanOrEqual(github.allowance.reset * 1000);

  factory.setTimers({ poll: "500ms" });
  await factory.ok(["merge", first.id]);
  github.merge(github.pull(2), "SQUASH");
  expect((await factory.until(id, "held")).hold.message).toContain(`merged into ${first.branch}, not main`);
  expect((await factory.ok(["ship", id])).channel.pr.number).toBe(3);
  await factory.ok(["merge", id]);
  expect(github.git("show", "main:answer.txt")).toBe("two");
});

test("a follower's gate spares its blocker's, and what it mended still cannot merge", async () => {
  await using factory = await openFactory({
    remote: true,
    config: { checks: { ...CHECKS, build: 'cat answer.txt >> "$SIGNALS/builds"' } },
  });
  await using github = await openGitHub(factory, { methods: ["SQUASH"] });
  const first = await shipped(factory, "first", { "answer.txt": "one\n" });
  const second = await factory.take("second", "--after", first.id);
  factory.git(["merge", "--no-edit", factory.commit({ "answer.txt": "wrong\n" }, first.checkout)], second.checkout);
  factory.commit({ "answer.txt": "two\n", "second.txt": "second\n" }, second.checkout);
  await factory.ok(["ship", second.id]);
  const builds = await factory.marked("builds");
  await factory.ok(["ship", first.id]);
  expect(await factory.marked("builds")).toBe(builds);
  expect(github.pull(1).body).toMatch(/proved by a follower \| `typecheck` unchanged/);
  expect((await factory.wayari(["merge", first.id])).reason).toBe("gate-red");

  factory.commit({ "answer.txt": "two\n" }, first.checkout);
  await factory.ok(["ship", first.id]);
  expect(factory.events(first.id, "gated").at(-1).run.provedBy).toBeUndefined();
  await factory.ok(["merge", first.id]);
  await factory.ok(["ship", second.id]);
  github.pull(2).base = first.branch;
  expect((await factory.wayari(["merge", second.id])).reason).toBe("wrong-base");
  await factory.ok(["ship", second.id]);
  await factory.ok(["merge", second.id]);
  expect(github.git("log", "--format=", "--name-only", "main~2..main", "--", "*.txt")).toBe("second.txt\nanswer.txt");
});

test("--all-green merges in graph order on the local forge, and goes on past one that is refused", async () => {
  await using factory = await openFactory();
  const large = await shipped(factory, "large", { "answer.txt": "1\n2\n3\n4\n" });
  const follower = await shipped(factory, "follower", { "b.txt": "b\n" }, "--after", large.id);
  const rival = await shipped(factory, "rival", { "answer.txt": "1\n2\n3\n4\n5\n6\n7\n" });
  const small = await shipped(factory, "small", { "c.txt": "c\nc\n" });
  expect(await factory.wayari(["merge", "--all-green"])).toMatchObject({
    reason: "some-refused",
    data: {
      results: [
        ...[small, large, follower].map(({ id }) => ({ id, reason: "merged" })),
        { id: rival.id, reason: "conflict" },
      ],
    },
  });
  expect(factory.git(["show", "main:b.txt", "main:c.txt"])).toBe("b\nc\nc");
});

test("under a grant, a trunk that breaks the channel sends it back, and the mend is reviewed before it merges", async () => {
  await using factory = await openFactory({
    settings: { timers: { grant: "200ms" } },
    config: {
      checks: { ...CHECKS, tests: 'test ! -f call.txt || cmp name.txt call.txt || { echo "no such name"; exit 1; }' },
    },
    files: { "name.txt": "old\n" },
    agent: `mark task-$shift_number "$(cat "$WAYARI_TASK")"; save call.txt "$(cat name.txt)"; wayari done`,
  });
  const { id } = await factory.start("call it");
  await factory.until(id, "ready");
  factory.commit({ "name.txt": "new\n", "added.txt": "added\n" });
  await factory.ok(["grant", "merge", id, "--hours", "1"]);
  const { readyHead } = await factory.until(id, "merged");
  expect(await factory.marked("task-2")).toMatch(/What failed last time[^]*\nno such name/);
  expect(factory.git(["show", "main:call.txt", "main:name.txt", "main:added.txt"])).toBe("new\nnew\nadded");
  expect(factory.events(id, "review-opened").at(-1).head).toBe(readyHead);
});
