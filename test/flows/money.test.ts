import { expect } from "vitest";
import { handIn, openClaudeFactory } from "../support/claude.ts";
import { movableClock } from "../support/clock.ts";
import { eventually } from "../support/factory.ts";
import { bash, failure, openModelServer, quotaHeaders } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "claude", "openssl");

/** What one scripted reply costs on opus. */
const CALL_DOLLARS = 0.005;
const SUBSCRIBED = { env: { CLAUDE_CODE_OAUTH_TOKEN: "dummy-plan-token" } };
const inAnHour = () => Date.now() + 3_600_000;
const outcomes = (factory, id) => factory.events(id, "shift-ended").map(({ outcome }) => outcome.kind);

/** A command that ends only when the warden ends it, so that no further call can race the cap. */
const LONG = bash("sleep 600");

test("on api a dollar cap stops the real Claude Code with no daemon, and cost, receipts and the forecast agree", async () => {
  using models = await openModelServer(
    [
      bash("echo kept > notes.txt"),
      bash("true"),
      bash('touch "$SIGNALS/begun"; until [ -e "$SIGNALS/go" ]; do sleep 0.05; done'),
      LONG,
    ],
    [handIn("right")],
    [LONG],
  );
  await using factory = await openClaudeFactory(models);
  await factory.ok(["plan", "api"]);
  // The title costs as much as a call, so this lies between the third call and the fourth.
  const { id } = await factory.start("fix the answer", "--model", "opus", "--limit", "0.024");
  await factory.marked("begun");
  await eventually(async () => {
    const { amount, tokens } = (await factory.ok(["cost", id])).total;
    return tokens.input === 3000 && amount > 3.5 * CALL_DOLLARS;
  });
  await factory.killDaemon();
  factory.signal("go");

  expect((await factory.until(id, "held")).hold).toMatchObject({
    reason: "cap-reached",
    next: [`wayari arm ${id} --limit 0.024`, `wayari cost ${id}`],
  });
  expect(models.sessions[0].requests).toHaveLength(4);
  const { total } = await factory.ok(["cost", id]);
  expect(total).toMatchObject({ unit: "dollars", unknownShifts: 0 });
  // The status line can report the last call's dollars, and so stop the agent, before the transcript has its tokens.
  expect([3000, 4000]).toContain(total.tokens.input);
  expect(total.amount).toBeCloseTo(5 * CALL_DOLLARS, 6);
  expect(factory.git(["show", `agent/${id}/builder-1-checkpoint:notes.txt`])).toBe("kept");

  await factory.ok(["arm", id, "--limit", "5"]);
  await factory.until(id, "ready");
  const dollars = `$${(await factory.ok(["cost"])).total.amount.toFixed(2)}`;
  expect((await factory.wayari(["review", id])).markdown).toContain(`Cost in all: ${dollars}.`);
  const { stderr, stdout } = await factory.run(["start", "fix it again", "--model", "opus"]);
  for (const said of [stderr.split("\n")[0], stdout])
    expect(said).toContain(`Forecast: about ${dollars}, from the last channel`);
});

test("a usage limit pauses every channel on the vendor over a restart, and each goes on once unless its clock ran out", async () => {
  const resetsAt = Math.ceil(Date.now() / 1000 + 4 * 3600) * 1000;
  using models = await openModelServer(
    [
      bash('echo kept > notes.txt; touch "$SIGNALS/first"; until [ -e "$SIGNALS/go" ]; do sleep 0.05; done'),
      failure(429, "limit", quotaHeaders({ week: 0.3, short: 1, resetsAt, status: "rejected" })),
    ],
    [bash('touch "$SIGNALS/second"; sleep 600')],
    [handIn("right")],
  );
  await using factory = await openClaudeFactory(models, SUBSCRIBED);
  const clock = movableClock(factory);
  await factory.ok(["plan", "max20"]);
  const first = await factory.start("the first");
  await factory.marked("first");
  const second = await factory.start("the second", "--hours", "3");
  await factory.marked("second");
  factory.signal("go");

  for (const { id } of [first, second]) await eventually(() => factory.events(id, "shift-closed").length > 0);
  expect(factory.git(["show", `agent/${first.id}/builder-1-checkpoint:notes.txt`])).toBe("kept");
  await factory.killDaemon();
  clock.advance("1h");
  await factory.ok(["serve", "--detach"]);
  for (const { id } of [first, second])
    expect((await factory.until(id, "paused")).pause).toMatchObject({ cause: "limit", until: resetsAt });

  clock.advance("181m");
  await factory.until(first.id, "ready");
  const starts = factory.events(first.id, "shift-started");
  expect(starts.map(({ start }) => start.model)).toEqual(["haiku", "haiku"]);
  expect(starts[1].at).toBeGreaterThanOrEqual(resetsAt);
  expect((await factory.until(second.id, "held")).hold.reason).toBe("clock-ended");
  expect(models.sessions).toHaveLength(3);
});

test("on a subscription a share caps a channel, a ceiling pauses the machine, and a long command is no stall", async () => {
  const atQuota = (week, step, short) => () => {
    models.headers = quotaHeaders({ week, short, resetsAt: hourEnds });
    return step;
  };
  const hourEnds = inAnHour();
  const reported = (percent) =>
    bash(`until grep -q '"used_percentage":${percent}' "$WAYARI_SHIFT/claude-status.jsonl"; do sleep 0.05; done`);
  using models = await openModelServer(
    [
      atQuota(0.5, reported(50)),
      atQuota(0.52, bash('touch "$SIGNALS/long"; until [ -e "$SIGNALS/go" ]; do sleep 0.05; done')),
      atQuota(0.55, LONG),
    ],
    [atQuota(0.81, LONG)],
    [atQuota(0.82, LONG, 0.995)],
    [atQuota(0.82, handIn("right"))],
  );
  await using factory = await openClaudeFactory(models, SUBSCRIBED);
  await factory.ok(["plan", "max20", "--ceiling", "80%"]);
  const { id } = await factory.start("fix the answer", "--limit", "4%");
  await factory.marked("long");
  await eventually(async () => (await factory.ok(["cost", id])).total.amount > 1);
  factory.setTimers({ stall: "100ms", quiet: "1s" });
  await eventually(() => Date.now() - models.sessions[0].requests.at(-1).at > 2000);
  factory.setTimers({ stall: "30m" });
  expect(outcomes(factory, id)).toEqual([]);
  factory.signal("go");

  expect((await factory.until(id, "held")).hold.reason).toBe("cap-reached");
  expect((await factory.wayari(["cost", id])).message).toContain("5% of the week's quota (an estimate)");
  await factory.ok(["arm", id]);
  expect(await factory.until(id, "paused")).toMatchObject({
    pause: { cause: "ceiling" },
    activity: expect.stringContaining("goes on at"),
  });
  expect(await factory.wayari(["resume", id])).toMatchObject({ reason: "paused" });

  // The next window is nearly full, and what lies beyond it is paid for.
  await factory.ok(["plan", "--ceiling", "none"]);
  await factory.until(id, ({ pause }) => pause?.cause === "limit");
  await eventually(() => factory.events(id, "shift-closed").length === 3);
  await factory.ok(["resume", id]);
  await factory.until(id, "ready");
  expect(models.sessions).toHaveLength(4);
});

test("an expired sign-in holds every channel, tells the person once, and spends no attempt", async () => {
  const atWork = (name) => [bash(`touch "$SIGNALS/${name}"; until [ -e "$SIGNALS/go" ]; do sleep 0.05; done`)];
  const mends = [1, 2, 3].map(() => [handIn("right")]);
  using models = await openModelServer(atWork("first"), atWork("second"), [], ...mends);
  await using factory = await openClaudeFactory(models);
  const ids = [];
  for (const name of ["first", "second"]) {
    ids.push((await factory.start(`the ${name}`)).id);
    await factory.marked(name);
  }
  models.failure = failure(401);
  factory.signal("go");
  ids.push((await factory.wayari(["start", "the third"])).data.channel.id);
  for (const id of ids) {
    const { hold } = await factory.until(id, "held");
    expect([hold.reason, hold.next[0]]).toEqual(["agent-signed-out", "claude auth login"]);
  }

  models.failure = null;
  await Promise.all(ids.map((id) => factory.ok(["arm", id])));
  for (const id of ids) {
    await factory.until(id, "ready");
    expect(factory.events(id, "shift-started").map(({ start }) => start.model)).toEqual(["haiku", "haiku"]);
  }
  await eventually(() => factory.notices().length >= 4);
  expect(factory.notices().map(({ reason }) => reason)).toEqual(["agent-signed-out", "ready", "ready", "ready"]);
});
