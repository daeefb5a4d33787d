import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

test("a goal goes through a red gate and a green one to a merge on the local forge", async () => {
  await using factory = await openFactory({
    branch: "develop",
    without: ["gh"],
    agent: `
      wayari claim answer.txt
      mark "task-$shift_number" "$(git show HEAD:.wayari/tasks/builder-1.md)"
      mark prompt "$2"
      if [ $shift_number = 1 ]; then save answer.txt wrong; else save answer.txt right; fi
      wayari done --summary "Wrote the answer" --doubt "It may be 42"`,
  });
  const before = factory.git(["rev-parse", "develop"]);
  writeFiles(factory.repo, { "notes.txt": "my own unsaved notes" });

  const { stdout, stderr } = await factory.run(["start", "fix the answer", "--json"]);
  expect(stderr).toMatch(/^.*nothing to learn from.*$/);
  const { id, checkout, members } = JSON.parse(stdout).data.channel;
  expect(id).toMatch(/^fix-the-answer-[0-9a-f]{6}$/);
  expect(checkout).toBe(join(factory.root, "wt", id));
  expect(factory.git(["branch", "--show-current"], checkout)).toBe(`channel/${id}`);
  expect(members).toEqual([{ name: "builder-1", branch: `agent/${id}/builder-1`, worktree: `${checkout}.builder-1` }]);
  const ready = await factory.until(id, "ready");

  expect(await factory.marked("task-1")).not.toContain("What failed last time");
  expect(await factory.marked("task-2")).toMatch(/What failed last time[^]*expected the right answer/);
  expect(await factory.marked("prompt")).toContain(".wayari/tasks/builder-1.md");
  expect(await factory.marked("prompt")).not.toMatch(/pipeline|budget|stage|gate/i);
  expect(ready).toMatchObject({ stage: "ship", readyHead: ready.head, hold: null, pr: { draft: false } });
  expect(factory.git(["rev-parse", "develop"])).toBe(before);

  const review = await factory.wayari(["review", id.slice(0, 5)]);
  expect(review.data).toMatchObject({ head: ready.head, findings: [] });
  expect(review.next[0]).toBe(`wayari merge ${id} --head ${ready.head}`);
  expect(review.markdown).toMatch(/It may be 42[^]*\*\*red\*\*[^]*green/);
  expect((await factory.ok(["diff", id])).patch).toContain("+right");
  expect((await factory.run(["logs", id])).stdout).toMatch(/Yours: answer.txt[^]*expected the right answer/);

  expect((await factory.ok(["merge", id])).channel.state).toBe("merged");
  expect(factory.git(["rev-parse", "develop"])).toBe(ready.head);
  expect(readFileSync(join(factory.repo, "answer.txt"), "utf8")).toBe("right\n");
  expect(factory.git(["status", "--porcelain"])).toBe("?? notes.txt");
  expect(factory.git(["log", "--format=", "--name-only", "develop"])).not.toContain(".wayari/tasks");
  expect(JSON.parse(factory.git(["show", `develop:.wayari/channels/${id}.json`]))).toMatchObject({
    id,
    goal: "fix the answer",
  });

  expect((await factory.ok(["clean"])).removed).toHaveLength(2);
  expect(existsSync(checkout)).toBe(false);
  expect((await factory.ok(["status"])).channels).toEqual([]);
  expect((await factory.channel(id)).state).toBe("merged");
  expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
});

test("a person takes a channel, ships from its checkout, mends a red gate and merges", async () => {
  await using factory = await openFactory();
  const { id, checkout, state, members } = await factory.take();
  expect({ state, members }).toEqual({ state: "idle", members: [] });
  expect(await factory.wayari(["ship", id])).toMatchObject({ reason: "nothing-to-ship" });

  writeFiles(checkout, { "answer.txt": "wrong\n" });
  expect(await factory.wayari(["ship", id])).toMatchObject({
    reason: "uncommitted",
    message: expect.stringContaining("answer.txt"),
  });
  factory.commit({}, checkout);
  const red = await factory.wayari(["ship"], { cwd: checkout });
  expect(red).toMatchObject({
    status: "action_required",
    reason: "gate-red",
    data: { channel: { state: "idle", pr: null } },
  });
  expect(red.message).toContain("expected the right answer");
  expect(await factory.wayari(["merge", id])).toMatchObject({ reason: "not-ready" });

  factory.commit({ "answer.txt": "right\n" }, checkout);
  expect((await factory.ok(["ship"], { cwd: checkout })).channel.state).toBe("ready");
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:answer.txt"])).toBe("right");
});
