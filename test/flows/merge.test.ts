import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { rebaseGivesResult } from "../../src/forge/rebase.ts";
import { merge } from "../../src/ship/merge.ts";
import { readChannel } from "../../src/store/channels.ts";
import { contextOf } from "../support/context.ts";
import { CHECKS, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

async function shipped(factory, changes) {
  const { id, checkout } = await factory.take();
  factory.commit(changes, checkout);
  return (await factory.ok(["ship", id])).channel;
}

test("two changes that are green apart and red together do not merge until a builder has mended them", async () => {
  await using factory = await openFactory({
    config: { checks: { ...CHECKS, tests: 'test -f "$(cat answer.txt)" || { echo "no such helper"; exit 1; }' } },
    files: { "answer.txt": "wayari.json\n", "helper.txt": "old name\n" },
    agent: `if [ $shift_number = 1 ]; then save answer.txt helper.txt; else mark task "$(cat "$WAYARI_TASK")"; save answer.txt renamed.txt; fi; wayari done`,
  });
  const { id } = await factory.start();
  const first = await factory.until(id, "ready");
  const trunk = factory.commit({ "helper.txt": null, "renamed.txt": "old name\n" });

  expect(await factory.wayari(["merge", id])).toMatchObject({ status: "action_required", reason: "gate-red" });
  expect(factory.git(["rev-parse", "main"])).toBe(trunk);
  await factory.until(id, ({ state, readyHead }) => state === "ready" && readyHead !== first.readyHead);
  expect(await factory.marked("task")).toContain("no such helper");
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:answer.txt"])).toBe("renamed.txt");
  expect(factory.git(["merge-base", "main", trunk])).toBe(trunk);
});

test("a conflict with the trunk goes to a builder, who cannot hand in conflict markers", async () => {
  await using factory = await openFactory({
    agent: `if [ $shift_number = 2 ]; then
        mark task "$(cat "$WAYARI_TASK")"; git commit -qam "Merge"; mark markers "$(wayari done --json)"; save answer.txt both
      else save answer.txt mine; fi; wayari done`,
  });
  const { id } = await factory.start();
  const first = await factory.until(id, "ready");
  factory.commit({ "answer.txt": "theirs\n" });
  expect(await factory.wayari(["merge", id])).toMatchObject({
    reason: "conflict",
    message: expect.stringContaining("answer.txt"),
  });

  await factory.until(id, ({ state, readyHead }) => state === "ready" && readyHead !== first.readyHead);
  expect(await factory.marked("task")).toMatch(/conflicts with main[^]*answer\.txt/);
  expect(JSON.parse(await factory.marked("markers")).reason).toBe("conflict-markers");
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:answer.txt"])).toBe("both");
  expect(factory.git(["log", "--format=", "--name-only", "main"])).not.toContain(".wayari/tasks");
});

test("when the trunk has moved, it ends at the very commit that was gated, and the pull request's head stays", async () => {
  await using factory = await openFactory();
  const [one, two] = [await shipped(factory, { "one.txt": "1" }), await shipped(factory, { "two.txt": "2" })];
  factory.git(["switch", "--quiet", "-c", "elsewhere"]);
  await factory.ok(["merge", one.id]);
  const { channel } = await factory.ok(["merge", two.id]);

  const { run } = factory.events(two.id, "gated").at(-1);
  expect(run).toMatchObject({ stage: "merge", head: factory.git(["rev-parse", "main"]) });
  expect(factory.git(["log", "-1", "--format=%P", "main"])).toBe(`${one.head} ${two.head}`);
  expect(channel.head).toBe(two.head);
  expect(factory.git(["status", "--porcelain", "--branch"])).toBe("## elsewhere");
});

test("merge is pinned to the commit that was gated, and never writes over a person's edit", async () => {
  await using factory = await openFactory();
  const { id, checkout, head } = await shipped(factory, { "answer.txt": "right\n" });
  const trunk = factory.git(["rev-parse", "main"]);
  expect(await factory.wayari(["merge", id, "--head", trunk])).toMatchObject({ reason: "head-moved" });
  expect(await factory.wayari(["merge", id, "--head", ""])).toMatchObject({ status: "error", reason: "usage" });

  factory.commit({ "answer.txt": "wrong\n" }, checkout);
  expect((await factory.wayari(["ship", id])).status).toBe("action_required");
  expect(await factory.wayari(["merge", id, "--head", head])).toMatchObject({
    reason: "head-moved",
    next: [`wayari ship ${id}`],
  });
  factory.git(["reset", "--hard", head], checkout);

  writeFiles(factory.repo, { "answer.txt": "my edit\n" });
  expect(await factory.wayari(["merge", id])).toMatchObject({ reason: "checkout-in-the-way" });
  expect(readFileSync(join(factory.repo, "answer.txt"), "utf8")).toBe("my edit\n");
  expect(factory.git(["rev-parse", "main"])).toBe(trunk);

  factory.git(["restore", "answer.txt"]);
  await factory.ok(["merge", id, "--head", head.slice(0, 8)]);
  expect(factory.git(["rev-parse", "main"])).toBe(head);
});

test("each thing that the merge itself looks at stops it alone", async () => {
  await using factory = await openFactory();
  const { id, head, checkout } = await shipped(factory, { "answer.txt": "right\n" });
  expect((await factory.wayari(["merge", (await factory.take()).id])).reason).toBe("not-ready");
  await factory.ok(["stop"]);
  const { home, git } = contextOf(factory);
  const ready = readChannel(home, id);
  const again = { ...ready.gates[0], stage: "merge" };
  const underGrant = { gates: [again], grant: { state: "given", until: Infinity } };
  async function outcome(changes) {
    const order = { number: 9, head, ...(changes.grant && { granted: true }) };
    const context = contextOf(factory, { ...ready, mergeOrder: order, ...changes });
    await merge(context, order);
    return context.channel.mergeRefusal?.reason ?? context.channel.ending.kind;
  }

  const stacked = { changes: { [head]: { ...ready.changes[head], stacked: true } } };
  for (const [reason, changes] of [
    ["blocker-unmerged", { after: "other" }],
    ["not-restacked", stacked],
    ["grant-ended", { ...underGrant, grant: { state: "given", until: 0 } }],
    ["gate-red", { ...underGrant, gates: [...ready.gates, { ...again, checks: [] }] }],
    ["tests", { ...underGrant, gates: [{ ...again, testLosses: ["It skips one."] }] }],
  ])
    expect(await outcome(changes)).toBe(reason);
  factory.commit({ "late.txt": "late" }, checkout);
  expect(await outcome(underGrant)).toBe("head-moved");
  factory.git(["reset", "--hard", head], checkout);

  // A mend that is made in a merge commit does not survive a rebase.
  const trunkCommit = factory.commit({ "other.txt": "other" });
  factory.git(["merge", "--no-commit", "main"], checkout);
  const plain = factory.commit({}, checkout);
  factory.git(["reset", "--hard", head], checkout);
  factory.git(["merge", "--no-commit", "main"], checkout);
  const mended = factory.commit({ "answer.txt": "mended\n" }, checkout);
  expect(await rebaseGivesResult(git, { trunkCommit, head: plain, result: plain })).toBe(true);
  expect(await rebaseGivesResult(git, { trunkCommit, head: mended, result: mended })).toBe(false);
  factory.git(["reset", "--hard", head], checkout);
  factory.git(["reset", "--hard", "HEAD~"]);
  expect(await outcome(underGrant)).toBe("merged");
});

test("Wayari's own commits skip the repository's hooks and follow its commit style", async () => {
  await using factory = await openFactory({
    agent: `echo right > answer.txt; git commit -qanm "fix: give the answer"; wayari done`,
  });
  for (const name of ["one", "two", "three"]) factory.commit({ [name]: name }, factory.repo, `feat: add ${name}`);
  factory.addHooks(["post-checkout", "pre-commit", "commit-msg", "pre-merge-commit", "pre-push"], "exit 1");
  const before = factory.git(["rev-parse", "main"]);
  const { id } = (await factory.ok(["do", "fix the answer", "--wait"])).channel;
  await factory.ok(["merge", id]);
  expect(
    factory
      .git(["log", "--reverse", "--format=%s", `${before}..main`])
      .split("\n")
      .slice(0, 2),
  ).toEqual([`chore: open channel ${id}`, "fix: give the answer"]);
});

test("merges pressed at once take turns, and one pressed during a rebase of the trunk is refused", async () => {
  await using factory = await openFactory();
  const channels = [];
  for (const name of ["one", "two", "three"]) channels.push(await shipped(factory, { [name]: name }));

  factory.git(["-c", "sequence.editor=echo break >", "rebase", "--quiet", "--interactive", "HEAD"]);
  expect(await factory.wayari(["merge", channels[0].id])).toMatchObject({
    reason: "checkout-in-the-way",
    message: expect.stringContaining("rebase"),
  });
  factory.git(["rebase", "--abort"]);

  await Promise.all(channels.map(({ id }) => factory.ok(["merge", id])));
  expect(factory.git(["ls-files", "one", "two", "three"])).toBe("one\nthree\ntwo");
  expect(factory.git(["status", "--porcelain"])).toBe("");
});

test("a change that was asked for is never dropped in silence, and neither is a failed push", async () => {
  await using factory = await openFactory({
    remote: true,
    env: { DB_PASSWORD: "correcthorse77" },
    agent: `[ $shift_number = 1 ] || await never; save answer.txt right; wayari done`,
  });
  factory.addHooks(["pre-receive"], "echo no entry; exit 1", factory.origin);
  const { id, head } = (await factory.ok(["do", "login with correcthorse77 fails", "--wait"])).channel;
  expect(id).toMatch(/^login-with-redacted-fails-/);
  expect((await factory.run(["status"])).stdout).toContain("no entry");

  await factory.ok(["say", id, "close the hole too"]);
  expect(await factory.wayari(["merge", id])).toMatchObject({ reason: "change-pending" });
  expect((await factory.wayari(["merge", id, "--head", head])).message).toMatch(/^Merged.*did not merge/);
});

test("shipping a crew that has spent its attempts starts no shift, and a run of no tests is not green", async () => {
  await using factory = await openFactory({
    config: { checks: { ...CHECKS, tests: "node --test" } },
    agent: `save answer.txt "try $shift_number"; wayari done`,
  });
  const { id } = (await factory.wayari(["do", "fix the answer", "--wait"])).data.channel;
  expect((await factory.channel(id)).hold.message).toContain("tests (cannot-check)");
  await factory.wayari(["ship", id]);
  await factory.until(id, "held");
  expect(factory.launches()).toHaveLength(3);
});
