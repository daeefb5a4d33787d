import { rmSync } from "node:fs";
import { expect } from "vitest";
import { eventually, openFactory } from "../support/factory.ts";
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
  await eventually(() => first.git(["branch", "--list", `agent/${id}/limits`], first.origin));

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
