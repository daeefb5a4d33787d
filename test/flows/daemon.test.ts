import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { takeLock } from "../../src/system/lock.ts";
import { CHECKS, eventually, isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

const PATIENT_AGENT = `mark pid $$; await go; save answer.txt right; wayari done > "$SIGNALS/.said"; mark said "$(cat "$SIGNALS/.said")"`;

test("a daemon killed during a shift is replaced by one that adopts the session", async () => {
  await using factory = await openFactory({ agent: PATIENT_AGENT });
  const { id } = await factory.start();
  const agent = await factory.marked("pid");
  await factory.killDaemon();

  const status = await factory.ok(["status"]);
  expect(status.daemon).toBeNull();
  expect(status.channels).toMatchObject([{ state: "building", activity: expect.stringContaining("no daemon") }]);
  await factory.ok(["serve", "--detach"]);
  expect(isRunning(agent)).toBe(true);
  factory.signal("go");

  await factory.until(id, "ready");
  expect(factory.launches()).toHaveLength(1);
});

test("done is queued while the daemon is stopped, and only some verbs bring it back", async () => {
  await using factory = await openFactory({ agent: PATIENT_AGENT });
  const { id } = await factory.start();
  await factory.ok(["stop"]);
  factory.signal("go");
  expect(await factory.marked("said")).toContain("queued");

  expect(await factory.wayari(["say", id, "hello there"])).toMatchObject({
    reason: "needs-daemon",
    next: ["wayari serve --detach"],
  });
  await factory.ok(["review", id]);
  expect((await factory.ok(["status"])).daemon).toBeNull();

  await factory.ok(["serve", "--detach"]);
  await factory.until(id, "ready");
  expect(factory.launches()).toHaveLength(1);
});

const WAITING_TESTS = `echo $$ >> "$SIGNALS/gates"; touch "$SIGNALS/gating"; until [ -e "$SIGNALS/finish" ]; do sleep 0.05; done`;

test("a gate outlives a killed daemon, and the next one takes its result", async () => {
  await using factory = await openFactory({
    config: { checks: { ...CHECKS, tests: WAITING_TESTS } },
    agent: "save answer.txt right; wayari done",
  });
  const { id } = await factory.start();
  await factory.marked("gating");
  await factory.killDaemon();
  await factory.ok(["serve", "--detach"]);
  expect((await factory.channel(id)).state).toBe("gating");
  factory.signal("finish");

  await factory.until(id, "ready");
  expect((await factory.marked("gates")).split("\n")).toHaveLength(1);
  expect(factory.launches()).toHaveLength(1);
});

test("a daemon killed while it pushes the gated commit ends with one pull request", async () => {
  await using factory = await openFactory({ remote: true });
  factory.addHooks(
    ["pre-receive"],
    'touch "$SIGNALS/pushing"; until [ -e "$SIGNALS/accept" ]; do sleep 0.05; done',
    factory.origin,
  );
  const { id, checkout, branch } = await factory.take();
  factory.commit({ "answer.txt": "right\n" }, checkout);
  const shipping = factory.wayari(["ship", id]);
  await factory.marked("pushing");
  await factory.killDaemon();
  expect(await shipping).toMatchObject({ status: "error", reason: "daemon-gone" });
  factory.signal("accept");

  await factory.ok(["serve", "--detach"]);
  const { readyHead } = await factory.until(id, "ready");
  await eventually(
    () => factory.git(["for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`], factory.origin) === readyHead,
  );
  expect(new Set(factory.events(id, "pr-seen").map(({ pr }) => pr.url)).size).toBe(1);
  expect(factory.events(id, "gated")).toHaveLength(1);
});

test("a daemon killed after every single event still finishes the channel, with no shift twice", async () => {
  await using factory = await openFactory({
    remote: true,
    agent: `if [ $shift_number = 1 ]; then save answer.txt wrong; else save answer.txt right; fi; wayari done`,
  });
  const starting = factory.run(["start", "fix the answer"]);
  const id = await eventually(async () => (await factory.ok(["status"])).channels[0]?.id);
  // A step that is done again records the same event again, which is no reason for another kill.
  const progress = () => new Set(factory.events(id).map(({ at: _at, ...event }) => JSON.stringify(event))).size;
  let seen = 0;
  while (factory.events(id, "readied").length === 0) {
    seen = await eventually(() => progress() > seen && progress());
    await factory.killDaemon();
    await factory.ok(["serve", "--detach"]);
  }
  await starting;
  await factory.until(id, "ready");
  expect(factory.launches()).toEqual([`${id} 1`, `${id} 2`]);
  expect(factory.events(id, "gated")).toHaveLength(2);
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:answer.txt"])).toBe("right");
});

test("after a reboot, unsaved edits survive into exactly one fresh shift that spends no attempt", async () => {
  await using factory = await openFactory({
    agent: `if [ $shift_number = 1 ]; then echo right > answer.txt; mark edited; await never; fi
      mark task "$(cat "$WAYARI_TASK")"; git commit -qam "Finish"; wayari done`,
  });
  const { id } = await factory.start();
  await factory.marked("edited");
  const { tmux } = await factory.ok(["status"]);
  await factory.killDaemon();
  await execa("tmux", ["-S", tmux, "kill-server"]);
  expect(await factory.channel(id)).toMatchObject({ state: "waiting", next: ["wayari serve --detach"] });

  await factory.ok(["serve", "--detach"]);
  await factory.until(id, "ready");
  expect(await factory.marked("task")).toContain("uncommitted work in `answer.txt`");
  expect(factory.events(id, "shift-ended").map(({ outcome }) => outcome.kind)).toEqual(["lost", "done"]);
  expect(factory.git(["show", `agent/${id}/builder-1-checkpoint:answer.txt`])).toBe("right");
});

test("kill works with the daemon stopped, ends detached children, and leaves other channels alone", async () => {
  await using factory = await openFactory({
    agent: `node -e 'const child = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); child.unref(); console.log(child.pid)' > "$SIGNALS/.child-$$"
      echo unsaved > draft.txt; mark "pids-$WAYARI_CHANNEL" "$$ $(cat "$SIGNALS/.child-$$")"; await never`,
  });
  const [first, second] = [await factory.start("first goal"), await factory.start("second goal")];
  const [killed, spared] = await Promise.all(
    [first, second].map(async ({ id }) => (await factory.marked(`pids-${id}`)).split(" ")),
  );
  await factory.ok(["stop"]);

  expect((await factory.ok(["kill", first.id])).channel.state).toBe("idle");
  expect(killed.map(isRunning)).toEqual([false, false]);
  expect(spared.map(isRunning)).toEqual([true, true]);
  expect(readFileSync(join(first.members[0].worktree, "draft.txt"), "utf8")).toBe("unsaved\n");
  expect((await factory.ok(["status"])).daemon).toBeNull();

  await factory.ok(["serve", "--detach"]);
  expect((await factory.ok(["archive", second.id])).channel.state).toBe("archived");
  expect(spared.map(isRunning)).toEqual([false, false]);
  expect(existsSync(second.members[0].worktree)).toBe(true);
  expect((await factory.ok(["arm", first.id])).channel.state).toBe("building");
  await eventually(() => factory.launches().length === 3);
});

test("one private daemon serves a data directory, however deep, and callers that race share it", async () => {
  await using factory = await openFactory({ homeName: "a very long home ".repeat(8).trim() });
  // As a lone `kill` holds it, for longer than a daemon that is stopping would.
  const [standIn, since] = [takeLock(join(factory.data, "daemon.lock")), Date.now()];
  const starting = Promise.all([1, 2, 3].map(async () => (await factory.ok(["serve", "--detach"])).pid));
  await eventually(() => Date.now() - since > 2500);
  standIn[Symbol.dispose]();
  const pids = await starting;
  expect(new Set(pids).size).toBe(1);
  expect(await factory.wayari(["serve"])).toMatchObject({ reason: "already-serving" });
  expect(statSync(factory.data).mode & 0o777).toBe(0o700);
  await factory.take();

  expect((await factory.ok(["stop"])).pid).toBe(pids[0]);
  await eventually(() => !isRunning(pids[0]));
  writeFiles(factory.data, { "format.json": { format: 99 } });
  expect(await factory.wayari(["status"])).toMatchObject({
    reason: "newer-format",
    message: expect.stringContaining("99"),
  });
});

test("a torn last line is dropped, and damage elsewhere holds that channel alone and is never written over", async () => {
  await using factory = await openFactory();
  const [torn, damaged] = [await factory.take("torn one"), await factory.take("damaged one")];
  await factory.ok(["stop"]);
  const journal = ({ id }) => join(factory.data, "channels", id, "journal.jsonl");
  appendFileSync(journal(torn), '{"type":"kil');
  const broken = readFileSync(journal(damaged), "utf8").replace("\n", "\nnot an event\n");
  writeFileSync(journal(damaged), broken);

  await factory.ok(["serve", "--detach"]);
  expect((await factory.channel(damaged.id)).hold).toMatchObject({
    reason: "journal-damaged",
    message: expect.stringContaining("Line 2"),
  });
  expect(await factory.wayari(["archive", damaged.id])).toMatchObject({ reason: "journal-damaged" });
  expect(readFileSync(journal(damaged), "utf8")).toBe(broken);
  await factory.ok(["archive", torn.id]);
  expect(factory.events(torn.id).map(({ type }) => type)).toEqual(["opened", "prepared", "archived"]);
});
