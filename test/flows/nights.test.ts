import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { movableClock } from "../support/clock.ts";
import { eventually, isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

test("a clock stops the crew and checkpoints its work with no daemon, and only arm gives it more", async () => {
  await using factory = await openFactory({
    agent: `if [ $shift_number = 1 ]; then echo right > answer.txt; mark pid $$; await never; fi
      mark task "$(cat "$WAYARI_TASK")"; git commit -qam Finish; wayari done`,
  });
  const clock = movableClock(factory);
  const started = await factory.wayari(["start", "fix the answer", "--hours", "1"]);
  expect(started.message).toMatch(/It runs until \w{3} \w{3} \d\d \d\d:\d\d GMT.*, with no cap/);
  const { id } = started.data.channel;
  const agent = await factory.marked("pid");
  await factory.ok(["arm", id, "--minutes", "7.5"]);
  await factory.ok(["stop"]);
  clock.advance("8m");

  const held = await factory.until(id, "held");
  expect(held.hold).toMatchObject({
    reason: "clock-ended",
    next: [`wayari arm ${id} --minutes 7.5`, `wayari cost ${id}`],
  });
  expect(isRunning(agent)).toBe(false);
  expect(factory.git(["show", `agent/${id}/builder-1-checkpoint:answer.txt`])).toBe("right");
  expect((await factory.ok(["status"])).daemon).toBeNull();
  await eventually(() => factory.notices().length > 0);

  await factory.ok(["serve", "--detach"]);
  expect(await factory.wayari(["resume", id])).toMatchObject({ reason: "clock-ended" });
  expect(await factory.wayari(["say", id, "mind the gap"])).toMatchObject({ reason: "kept", next: held.hold.next });
  expect(factory.launches()).toHaveLength(1);
  expect((await factory.wayari(["arm", id])).message).toContain("until the work is done");
  await factory.until(id, "ready");
  expect(await factory.marked("task")).toContain("mind the gap");
  await eventually(() => factory.notices().length > 1);
  expect(factory.notices()).toMatchObject([
    { event: "held", channel: id, reason: "clock-ended" },
    { event: "ready", channel: id, next: [`wayari review ${id}`] },
  ]);
  expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
});

test("a clock or cap that could not be kept is refused before anything is made", async () => {
  await using factory = await openFactory({
    agent: 'mark "key-$WAYARI_CHANNEL" "key=$ANTHROPIC_API_KEY"; save answer.txt right; wayari done',
    env: { ANTHROPIC_API_KEY: "marker-key-of-the-person" },
  });
  const refusal = async (...args) => {
    const { status, reason, message, next } = await factory.wayari(args);
    expect(status, args.join(" ")).not.toBe("ok");
    expect(next).not.toEqual([]);
    return `${reason}: ${message}`;
  };
  const starting = (...flags) => refusal("start", "fix the answer", ...flags);
  expect(await starting("--hours", "0")).toContain("more than zero");
  expect(await starting("--minutes", "soon")).toContain("takes a number");
  expect(await starting("--hours", "--limit", "5")).toContain("needs a value");
  expect(await starting("--limit", "0")).toContain("above zero");
  expect(await starting("--limit", "20")).toMatch(/^no-plan/);
  expect(await refusal("plan", "--ceiling", "80%")).toMatch(/^no-plan/);
  expect(await refusal("plan", "max2")).toMatch(/Did you mean max/);
  expect(await refusal("plan", "max20", "--ceiling", "0.8")).toContain("a percentage");
  await factory.ok(["plan", "api"]);
  expect(await starting("--limit", "15%")).toMatch(/^wrong-unit/);
  expect(await starting("--limit", "$20")).toMatch(/^spend-unknown/);
  expect((await factory.ok(["status", "--all"])).channels).toEqual([]);

  const paid = await factory.start();
  expect(await factory.marked(`key-${paid.id}`)).toBe("key=marker-key-of-the-person");
  await factory.until(paid.id, "ready");
  // The builder and the reviewer.
  expect(await factory.wayari(["cost"])).toMatchObject({
    message: expect.stringContaining("1 channel: unknown."),
    data: { total: { amount: null, unknownShifts: 2 } },
  });

  await factory.ok(["plan", "max20"]);
  expect(await starting("--limit", "20")).toMatch(/^wrong-unit/);
  const answers = [await factory.wayari(["start", "fix the answer"]), await factory.wayari(["doctor"])];
  for (const answer of answers)
    expect(JSON.stringify(answer)).toMatch(/^(?!.*marker-key).*do not get ANTHROPIC_API_KEY/);
  expect(await factory.marked(`key-${answers[0].data.channel.id}`)).toBe("key=");
});

test("channels past the machine's limit wait in order, and the machine is kept awake only while there is work", async () => {
  await using factory = await openFactory({
    settings: { shifts: 1 },
    without: ["systemd-inhibit", "caffeinate"],
    agent: `await go; save "$WAYARI_CHANNEL.txt" new; wayari done`,
  });
  for (const name of ["systemd-inhibit", "caffeinate"])
    writeFileSync(
      join(factory.env.PATH, name),
      '#!/bin/sh\necho $$ > "$SIGNALS/.awake"; mv "$SIGNALS/.awake" "$SIGNALS/awake"; for last; do :; done; exec "$last"',
      { mode: 0o755 },
    );
  const channels = [];
  for (const goal of ["the first", "z second", "a third"]) channels.push(await factory.start(goal));
  expect(channels.map(({ state }) => state)).toEqual(["building", "waiting", "waiting"]);
  expect(channels[1].activity).toContain("1 shift at a time");
  const inhibitor = await factory.marked("awake");
  expect(isRunning(inhibitor)).toBe(true);

  factory.signal("go");
  for (const { id } of channels) await factory.until(id, "ready");
  expect(factory.launches()).toEqual(channels.map(({ id }) => `${id} 1`));
  await eventually(() => !isRunning(inhibitor));
});

test("sleep is reported and spends no attempt, and a worktree removed by hand comes back from its checkpoint", async () => {
  await using factory = await openFactory({
    settings: { timers: { quiet: "200ms", sleep: "1500ms" } },
    files: { "old.txt": "old\n" },
    agent: `if [ $shift_number = 1 ]; then save kept.txt one; echo right > answer.txt; echo new > new.txt; rm old.txt; mark edited; await never; fi
      mark found "$(git status --short)"; git add --all; git commit -qm Finish; wayari done`,
  });
  const { id, members, branch } = await factory.start();
  await factory.marked("edited");
  const saved = () => factory.git(["for-each-ref", "--format=%(tree)", `refs/heads/agent/${id}/builder-1-checkpoint`]);
  await eventually(() => saved() && /^(?![^]*old\.txt)[^]*new\.txt/.test(factory.git(["ls-tree", saved()])));
  await eventually(
    () =>
      factory.events(id, "checkpointed").at(-1)?.commit ===
      factory.git(["rev-parse", `agent/${id}/builder-1-checkpoint`]),
  );

  const { pid } = (await factory.ok(["status"])).daemon;
  process.kill(pid, "SIGSTOP");
  await eventually(() => execFileSync("ps", ["-o", "state=", "-p", pid]).includes("T"));
  const asleepAt = Date.now();
  await eventually(() => Date.now() - asleepAt > 1500).finally(() => process.kill(pid, "SIGCONT"));
  await factory.until(id, ({ sleptMs }) => sleptMs >= 1500);
  expect((await factory.run(["status"])).stdout).toMatch(/lost \d+s while the machine slept/);

  await factory.killDaemon();
  renameSync(members[0].worktree, join(factory.root, "bin"));
  writeFiles(members[0].worktree, { "late.txt": "written after the removal\n" });
  await factory.ok(["serve", "--detach"]);
  await factory.until(id, "ready");
  expect(await factory.marked("found")).toBe(" M answer.txt\n D old.txt\n?? late.txt\n?? new.txt");
  expect(factory.git(["show", `${branch}:kept.txt`, `${branch}:new.txt`])).toBe("one\nnew");
  expect(factory.events(id, "shift-ended").map(({ outcome }) => outcome.kind)).toEqual(["lost", "done"]);
});

test("a second machine adopts a channel mid-build, the first stops, and it can come back", async () => {
  await using first = await openFactory({
    remote: true,
    settings: { timers: { quiet: "200ms", push: "400ms" } },
    agent: `[ $shift_number = 1 ] && exec wayari done --no-change unsure
      save committed.txt one; echo right > answer.txt; mark pid $$; await never`,
  });
  const { id, branch, members } = (await first.wayari(["do", "fix the answer", "--wait"])).data.channel;
  await first.ok(["say", id, "## not a heading\nbut keep it short"]);
  const agent = await first.marked("pid");
  const onRemote = (path) => {
    try {
      return first.git(["show", `agent/${id}/${path}`], first.origin);
    } catch {
      return null;
    }
  };
  await eventually(
    () => onRemote("builder-1-checkpoint:answer.txt") === "right" && onRemote("builder-1:committed.txt"),
  );

  await using second = await openFactory({
    settings: { timers: { push: "400ms" } },
    agent: `mark task "$(cat "$WAYARI_TASK")"; git commit -qam Finish; wayari done --doubt "Only half read"`,
  });
  expect(await second.wayari(["adopt", id])).toMatchObject({ reason: "no-remote" });
  rmSync(second.repo, { recursive: true });
  second.git(["clone", "--quiet", first.origin, second.repo], second.root);
  expect(await second.wayari(["adopt", "nonesuch"])).toMatchObject({ reason: "no-channel" });
  first.addHooks(["pre-receive"], '[ -z "$REFUSED" ] || { echo "no entry"; exit 1; }', first.origin);
  expect(await second.wayari(["adopt", id], { env: { REFUSED: "1" } })).toMatchObject({
    reason: "no-push-access",
    message: expect.stringContaining("no entry"),
  });
  second.setTimers({ network: "300ms" });
  second.git(["config", "remote.origin.uploadpack", "sleep 600 #"]);
  expect(await second.wayari(["adopt", id])).toMatchObject({
    reason: "remote-unreachable",
    message: expect.stringContaining("did not answer in time"),
  });
  second.git(["config", "--unset", "remote.origin.uploadpack"]);
  second.setTimers({ network: "2m" });
  expect((await second.ok(["status", "--all"])).channels).toEqual([]);

  await second.ok(["adopt", id.slice(0, 8)]);
  const { readyHead } = await second.until(id, "ready");
  expect(await second.marked("task")).toMatch(
    /## not a heading\nbut keep it short[^]*uncommitted work in `answer.txt`/,
  );
  expect(second.git(["show", `${branch}:answer.txt`, `${branch}:committed.txt`])).toBe("right\none");
  expect(await second.wayari(["adopt", id])).toMatchObject({ reason: "already-here" });
  expect((await second.ok(["adopt", id, "--hours", "2"])).channel.allowance.until).toBeGreaterThan(Date.now());

  expect((await first.until(id, "held")).hold.reason).toBe("adopted-elsewhere");
  await eventually(() => !isRunning(agent));
  for (const verb of ["arm", "resume"])
    expect(await first.wayari([verb, id])).toMatchObject({ reason: "adopted-elsewhere" });
  await eventually(() => first.git(["rev-parse", branch], first.origin) === readyHead);
  await eventually(
    () => second.git(["rev-parse", members[0].branch]) === first.git(["rev-parse", members[0].branch], first.origin),
  );

  writeFiles(members[0].worktree, { "only-here.txt": "mine\n" });
  await first.ok(["adopt", id]);
  await first.until(id, "ready");
  // The second machine has had no cause to ask since it was ready. The first press finds out, and the next knows.
  const trunk = second.git(["rev-parse", "main"]);
  for (const args of [
    ["merge", id],
    ["merge", id],
    ["promote", id, "--as", "late"],
  ])
    expect(await second.wayari(args)).toMatchObject({
      reason: "adopted-elsewhere",
      next: [`wayari archive ${id}`, `wayari adopt ${id} --hours 2`],
    });
  expect(second.git(["rev-parse", "main"])).toBe(trunk);
  expect(first.launches()).toHaveLength(2);
  expect((await first.wayari(["review", id])).message).toContain("Only half read");
  const aside = readdirSync(join(first.root, "wt")).find((name) => name.includes("builder-1.before-"));
  expect(readFileSync(join(first.root, "wt", aside, "only-here.txt"), "utf8")).toBe("mine\n");
  expect(existsSync(members[0].worktree)).toBe(false);
});
