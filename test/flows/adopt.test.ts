import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CHECKS, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

testWith("tmux")("a follower is adopted with its place in the stack, its model and its latest clock", async () => {
  await using first = await openFactory({
    remote: true,
    settings: { timers: { push: "400ms" } },
    agent: "await never",
  });
  const blocker = await first.take("first");
  first.commit({ "answer.txt": "one\n" }, blocker.checkout);
  await first.ok(["ship", blocker.id]);
  const { id } = await first.start("second", "--after", blocker.id, "--no-follow", "--model", "small");
  const { until } = (await first.ok(["arm", id, "--hours", "3"])).channel.allowance;
  await eventually(() => first.events(id, "pushed").some(({ branches }) => branches[`agent/${id}/limits`]));

  await using second = await openFactory({ agent: "save answer.txt two; wayari done" });
  rmSync(second.repo, { recursive: true });
  second.git(["clone", "--quiet", first.origin, second.repo], second.root);
  expect(await second.wayari(["adopt", id])).toMatchObject({
    reason: "blocker-unmerged",
    next: [`wayari adopt ${blocker.id}`, `wayari adopt ${id}`],
  });

  // A squash leaves the trunk with none of the commits that the follower was cut from.
  second.git(["merge", "--squash", `origin/${blocker.branch}`]);
  second.commit({});
  expect((await second.ok(["adopt", id])).channel.allowance.until).toBe(until);
  await second.until(id, "ready");
  await second.ok(["merge", id]);
  expect(second.git(["show", "main:answer.txt"])).toBe("two");
  expect(second.events(id, "shift-started").map(({ start }) => start.model)).toEqual(["small"]);
  expect(second.events(id, "opened")[0].opening).toMatchObject({ after: blocker.id, noFollow: true });
});

testWith("tmux")(
  "adoption carries a person's own role, moves no shipped branch, and sets submodules aside",
  async () => {
    const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "protocol.file.allow", GIT_CONFIG_VALUE_0: "always" };
    const settings = { timers: { push: "200ms" } };
    const tests = 'touch "$SIGNALS/gating"; until [ -e "$SIGNALS/green" ]; do sleep 0.05; done';
    await using first = await openFactory({
      remote: true,
      env,
      settings,
      config: { checks: { ...CHECKS, tests } },
      agent: "save answer.txt right; wayari done",
    });
    first.signal("green");
    first.git(["submodule", "add", "--quiet", first.origin, "inner"]);
    first.commit({});
    first.git(["push", "--quiet", "origin", "main"]);
    writeFiles(first.data, { "roles.json": { terse: "Write as little as will do." } });
    const { id, branch, readyHead } = await first.until((await first.start("fix", "--role", "terse")).id, "ready");
    const onRemote = (name) =>
      first.git(["for-each-ref", "--format=%(objectname)", `refs/heads/${name}`], first.origin);
    await eventually(() => onRemote(`agent/${id}/builder-1`) === first.git(["rev-parse", `agent/${id}/builder-1`]));

    await using second = await openFactory({
      env,
      settings,
      agent: `mark task "$(cat "$WAYARI_TASK")"; save note.txt more; await never`,
    });
    rmSync(second.repo, { recursive: true });
    second.git(["clone", "--quiet", first.origin, second.repo], second.root);
    await second.ok(["adopt", id]);
    await second.marked("gating");
    await eventually(() => second.events(id, "caught-up").at(-1)?.at >= second.events(id, "assembled")[0].at);
    expect(onRemote(branch)).toBe(readyHead);
    second.signal("green");
    await second.until(id, "ready");
    await second.ok(["say", id, "add a note"]);
    expect(await second.marked("task")).toContain("Write as little as will do.");

    await first.ok(["adopt", id]);
    expect((await second.until(id, "held")).hold.reason).toBe("adopted-elsewhere");
    const kept = readdirSync(join(first.root, "wt")).find((name) => name.includes("builder-1.before-"));
    const inner = join(first.root, "wt", kept, "inner");
    expect(first.git(["rev-parse", "--show-toplevel"], inner)).toBe(inner);
    expect(first.git(["worktree", "list"])).toContain(kept);
  },
);
