import { expect } from "vitest";
import { movableClock } from "../support/clock.ts";
import { eventually, openFactory } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

test("done is checked against the worktree, and the shim offers only a builder's verbs", async () => {
  await using factory = await openFactory({
    agent: `
      mark nothing "$(wayari done --json)"
      save answer.txt right; echo more >> answer.txt; echo new > "new file.txt"
      mark dirty "$(wayari done --json)"
      mark merge "$(wayari merge "$WAYARI_CHANNEL" --json)"
      mark outside "$(wayari claim ../elsewhere --json)"
      git add --all; git commit -qm "Add the rest"; git switch -qc side
      mark strayed "$(wayari done --json)"
      git switch -q -; wayari done`,
  });
  const { id, branch } = await factory.start();
  await factory.until(id, "ready");
  const said = async (name) => JSON.parse(await factory.marked(name));
  expect(await said("nothing")).toMatchObject({ status: "action_required", reason: "no-change" });
  expect(await said("dirty")).toMatchObject({
    reason: "uncommitted",
    message: expect.stringContaining("answer.txt and new file.txt"),
  });
  expect(await said("merge")).toMatchObject({ reason: "not-yours" });
  expect(await said("outside")).toMatchObject({ reason: "outside-checkout" });
  expect(await said("strayed")).toMatchObject({ reason: "wrong-branch" });
  expect(factory.git(["show", `${branch}:new file.txt`])).toBe("new");
  expect(factory.launches()).toHaveLength(1);
});

test("the fourth shift to end without done holds the channel, and an earlier one's edits survive and its commits count", async () => {
  await using factory = await openFactory({
    agent: `[ $shift_number = 1 ] && { save answer.txt draft; echo right > answer.txt; echo new > new.txt; }
      [ $shift_number -le 4 ] && { echo "gave up"; exit 3; }
      mark left "$(git status --porcelain)"; git checkout -q answer.txt; rm new.txt; wayari done`,
  });
  const { id } = (await factory.wayari(["start", "fix the answer"])).data.channel;
  expect((await factory.until(id, "held")).hold).toMatchObject({
    reason: "stalled",
    message: expect.stringContaining("gave up"),
  });
  expect(factory.launches()).toHaveLength(4);
  expect(factory.events(id, "readied")).toEqual([]);
  await factory.ok(["resume", id]);
  expect(await factory.marked("left")).toBe(" M answer.txt\n?? new.txt");
  await factory.until(id, "ready");
});

test("a quiet shift is checkpointed and pushed, and a silent one is restarted", async () => {
  await using factory = await openFactory({
    remote: true,
    settings: { timers: { quiet: "200ms", push: "200ms" } },
    agent: `if [ $shift_number = 1 ]; then save first.txt one; echo right > answer.txt; await never; fi; git commit -qam "Finish"; wayari done`,
  });
  const clock = movableClock(factory);
  const { id, members } = await factory.start();
  const checkpoint = `${members[0].branch}-checkpoint`;
  const answer = () => factory.git(["show", `${checkpoint}:answer.txt`], factory.origin);
  await eventually(() => factory.git(["branch", "--list", checkpoint], factory.origin) && answer() === "right");
  expect(factory.git(["log", "-1", "--format=%s", checkpoint], factory.origin)).toMatch(
    /Wayari made this.*known to pass/,
  );
  const saved = factory.git(["rev-parse", members[0].branch]);
  await eventually(() => factory.events(id, "pushed").some(({ branches }) => branches[members[0].branch] === saved));
  expect(factory.events(id, "shift-ended")).toEqual([]);

  clock.advance("31m");
  await factory.until(id, "ready");
  expect(factory.events(id, "shift-ended").map(({ outcome }) => outcome.kind)).toEqual(["stalled", "done"]);
  expect(factory.git(["show", `${members[0].branch}:first.txt`], factory.origin)).toBe("one");
  expect(factory.git(["rev-parse", "main"], factory.origin)).toBe(factory.git(["rev-parse", "main"]));
});

test("done --no-change holds for the person, and say then asks for a change, as it does of a ready channel", async () => {
  await using factory = await openFactory({
    agent: `[ $shift_number = 1 ] && exec wayari done --no-change "It is right already"
      mark "task-$shift_number" "$(cat "$WAYARI_TASK")"; save answer.txt "right $shift_number"; wayari done`,
  });
  const held = await factory.wayari(["do", "fix the answer", "--wait"]);
  expect(held).toMatchObject({
    status: "action_required",
    reason: "held",
    message: expect.stringContaining("It is right already"),
  });
  const { id } = held.data.channel;

  await factory.ok(["say", id, "no,", "look", "again"]);
  const first = await factory.until(id, "ready");
  expect(await factory.marked("task-2")).toMatch(/since the last shift[^]*no, look again/);
  await factory.ok(["review", id]);
  await factory.ok(["say", id, "once more"]);
  const second = await factory.until(id, ({ state, readyHead }) => state === "ready" && readyHead !== first.readyHead);
  expect(second.pr).toEqual(first.pr);

  expect(await factory.wayari(["merge", id])).toMatchObject({ reason: "head-moved", next: [`wayari review ${id}`] });
  await factory.ok(["review", id]);
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:answer.txt"])).toBe("right 3");
});

test("request-act waits for a person, and silence is no", async () => {
  await using factory = await openFactory({
    agent: `wayari request-act "run the migration" "the schema changed"; mark first $?
      await again; wayari request-act deploy; mark second $?; await never`,
  });
  const { id } = await factory.start();
  const request = await eventually(async () => (await factory.ok(["status"])).requests[0]);
  expect(request).toMatchObject({ channel: id, act: "run the migration (the schema changed)" });
  expect(await factory.channel(id)).toMatchObject({
    state: "waiting",
    next: [`wayari approve ${request.id}`, `wayari deny ${request.id}`],
  });
  expect(await factory.wayari(["ship", id])).toMatchObject({ reason: "shift-open" });
  await factory.ok(["approve", request.id]);
  expect(await factory.marked("first")).toBe("0");
  expect(await factory.wayari(["approve", request.id])).toMatchObject({ reason: "no-request" });

  factory.setTimers({ request: "200ms" });
  factory.signal("again");
  expect(await factory.marked("second")).toBe("1");
});
