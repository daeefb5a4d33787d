import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { claudeMetering } from "../../src/agents/claude-code-usage.ts";
import { overrun } from "../../src/core/money/allowance.ts";
import { noticeOf } from "../../src/core/channel/notices.ts";
import { pauseOn, shareOf, withReserve } from "../../src/core/money/quota.ts";
import { costOf, costPhrase, forecastFor, forecastSentence, spendOf, totalOf } from "../../src/core/money/spend.ts";
import { standingOf } from "../../src/core/channel/view.ts";
import { eventsOf } from "../../src/shift/signals.ts";
import { after, decisionOn, openedChannel, shiftAtWork, TIMERS } from "../support/channels.ts";

const HOUR = 3_600_000;
const [API, MAX] = ["api", "max20"].map((name) => ({ name, ceiling: null }));
const working = shiftAtWork(after(openedChannel(), { type: "prepared", head: "cut" }, { type: "admitted" }));
const signalled = (channel, signal) => after(channel, ...eventsOf(signal, channel, channel.shifts[0]));
const spent = (usage) => ({
  launchedAt: 0,
  seat: "builder",
  agent: "claude",
  model: "haiku",
  usage: usage && { inputTokens: 10, outputTokens: 1, ...usage },
});
const week = (at, used, resetsAt = 100 * HOUR) => ({ at, window: "week", used, resetsAt });

test.each([
  [
    [
      { dollars: 1.5, share: 2 },
      { dollars: 1, share: 1 },
    ],
    API,
    "$2.50",
  ],
  [[{ dollars: 1.5, share: 2 }], MAX, "2% of the week's quota (an estimate)"],
  [[{ dollars: 1.5, share: 2 }], null, "10 tokens in, 1 out"],
  [[{ dollars: 0.00012 }], API, "$0.00012"],
  [[{ dollars: null }], API, "unknown, for 10 tokens in, 1 out"],
  [[{ dollars: 1 }, null], API, "$1.00, and an unknown amount in 1 shift"],
  [[null], API, "unknown"],
  [[], API, "nothing"],
])("%j on %j reads as %s", (usages, plan, phrase) => {
  expect(costPhrase(costOf(usages.map(spent), plan))).toBe(phrase);
});

test("the forecast comes from the last five like channels whose cost is known", () => {
  const shipped = (dollars, openedAt, more = {}) =>
    spendOf(
      {
        ...working,
        id: `old-${openedAt}`,
        readyHead: "a",
        openedAt,
        shifts: [spent({ dollars })],
        ...more,
      },
      API,
    );
  const like = [90, 1, 2, 3, 4, 50].map((dollars, index) => shipped(dollars, index));
  const unlike = [
    shipped(null, 7),
    shipped(99, 8, { pipeline: "full" }),
    shipped(99, 9, { readyHead: null }),
    shipped(99, 10, { shifts: [{ ...spent({ dollars: 99 }), model: "opus" }] }),
  ];
  expect(forecastFor(working, [...unlike, ...like], API)).toEqual({
    channels: 5,
    unit: "dollars",
    least: 1,
    median: 3,
    most: 50,
  });
  expect(forecastSentence(forecastFor(working, unlike, API))).toContain("nothing to learn from yet");
});

test("shifts side by side count each rise of the week once, and nothing from before they began", () => {
  const [a, b] = [
    [week(1, 50), week(3, 52), week(6, 57)],
    [week(2, 50), week(4, 55), week(7, 57)],
  ];
  expect([shareOf(a, b), shareOf(b, a)]).toEqual([4, 3]);
  expect(shareOf([week(1, 90), week(2, 91), week(101 * HOUR, 2, 268 * HOUR)], [])).toBe(3);
  expect(shareOf([], a)).toBeNull();
});

test.each([
  ["a full short window", { window: "short", used: 99 }, null, "limit"],
  ["a short window over the ceiling", { window: "short", used: 90 }, 80, undefined],
  ["the week at the ceiling", { used: 80 }, 80, "ceiling"],
  ["the week with no ceiling", { used: 98 }, null, undefined],
  ["a window that has reset", { used: 100, resetsAt: 5 }, 80, undefined],
])("a pause, for %s", (_name, reading, ceiling, cause) => {
  expect(pauseOn("claude", [{ ...week(0, 0), ...reading }], ceiling, 5)?.cause).toBe(cause);
});

test.each([
  ["small steps", [95, 95.2, 98.9], [0, 1000, 600_000], false],
  ["steps of 3, with 7 left", [87, 90, 93], [0, 1000, 2000], false],
  ["steps of 3, with 6 left", [88, 91, 94], [0, 1000, 2000], true],
  ["one step of 4 long before", [50, 54, 92], [0, 1000, 600_000], true],
  ["a step too large to keep twice", [10, 70, 79], [0, 1000, 2000], false],
])("shifts stop two rounds short of a full window, at %s", (_name, figures, times, isPaused) => {
  const last = figures.reduce((before, used, index) => withReserve(week(times[index], used), before), undefined);
  expect(pauseOn("claude", [last], null, 0) !== null).toBe(isPaused);
});

test.each([
  ["dollars", { calls: 3, dollars: 6.9 }, 0, null],
  ["dollars", { calls: 3, dollars: 7 }, 0, "cap"],
  ["dollars", { calls: 1, dollars: null }, 0, "unmetered"],
  ["share", { calls: 9, share: null }, 1000, null],
  ["share", { calls: 9, share: null }, 60_000, "unmetered"],
  ["share", null, HOUR, "clock"],
])("a cap of 5 in %s, armed at 2, with %j at %d ms", (unit, usage, now, cause) => {
  const allowance = { since: 0, until: HOUR, cap: { unit, amount: 5, fromShift: 1, spentBefore: 2 } };
  expect(overrun({ ...working, allowance }, now, () => usage)).toBe(cause);
});

test("outages are named in status, use up no reminder, and start their count again on progress", () => {
  let channel = working;
  for (let outage = 0; outage < 12; outage += 1) {
    channel = signalled(channel, { kind: "turn-failed", message: "529" });
    expect(standingOf(channel)).toMatchObject({ state: "waiting", activity: expect.stringContaining("529") });
    channel = signalled(after(channel, { type: "shift-reminded", shift: 1 }), { kind: "working" });
    expect(standingOf(channel).state).toBe("building");
  }
  expect(signalled(channel, { kind: "turn-ended" }).shifts).toMatchObject([{ outcome: null, reminders: 0 }]);
});

test("a running command is no stall for two hours, and a question is told once", () => {
  const stalls = (now, busy) =>
    decisionOn(working, now, { panes: { 1: { exited: false, lastSignAt: 0, busy } } }).event !== null;
  expect([stalls(TIMERS.stall, false), stalls(2 * HOUR - 1, true), stalls(2 * HOUR, true)]).toEqual([
    true,
    false,
    true,
  ]);
  const asking = signalled(working, { kind: "asking", question: "may it?" });
  expect(noticeOf(working, asking, [])).toMatchObject({ event: "asking", message: expect.stringContaining("may it?") });
  expect(noticeOf(asking, signalled(asking, { kind: "asking", question: "may it?" }), [])).toBeNull();
});

const reply = (id, model = "claude-opus-5-6") =>
  `${JSON.stringify({ type: "assistant", message: { id, model, usage: { input_tokens: 1e6, output_tokens: 1e5 } } })}\n`;

test("Claude Code's meter counts each response and subagent once, and an unknown price is unknown", async () => {
  const home = mkdtempSync(join(tmpdir(), "wy-meter-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const stem = join(home, ".claude/projects/app/session");
  mkdirSync(join(stem, "subagents"), { recursive: true });
  writeFileSync(join(home, "claude-session"), "session");
  const meter = claudeMetering.open({ folder: home, model: "claude-opus-5-6", env: { HOME: home } });
  expect(await meter.read()).toBeNull();

  const long = `${JSON.stringify({ type: "user", text: "é".repeat(400_000) })}\n`;
  writeFileSync(`${stem}.jsonl`, reply("a") + long + reply("a") + reply("x", "<synthetic>") + reply("b").slice(0, 30));
  writeFileSync(join(stem, "subagents/agent-1.jsonl"), reply("c"));
  expect(await meter.read()).toMatchObject({ calls: 2, dollars: 12 });
  appendFileSync(`${stem}.jsonl`, reply("b").slice(30));
  expect(await meter.read()).toMatchObject({ calls: 3, dollars: 18, inputTokens: 3e6 });
  appendFileSync(`${stem}.jsonl`, reply("d", "claude-nonesuch"));
  expect(await meter.read()).toMatchObject({ calls: 4, dollars: null });
});

test.each([API, MAX, null])("a total of costs is the cost of all their shifts, on %j", (plan) => {
  const groups = [[], [spent({ dollars: 2, share: 1 })], [{ launchedAt: 0, usage: null }], [spent({ dollars: null })]];
  for (const some of [[], groups, groups.slice(0, 1), groups.slice(2), groups.slice(2, 3)])
    expect(
      totalOf(
        some.map((shifts) => costOf(shifts, plan)),
        plan,
      ),
    ).toEqual(costOf(some.flat(), plan));
});

test.each([
  [5, "unpaused"],
  [3, "ran-out"],
])("with a clock of %i hours, a limit that resets in four ends in %s, and nothing is typed", (hours, type) => {
  const pause = { agent: "claude", cause: "limit", until: 4 * HOUR };
  const limited = signalled(
    { ...working, allowance: { since: 0, until: hours * HOUR, cap: null } },
    { kind: "limited" },
  );
  // The vendor's menu, with its paid option, is on the screen until the shift is closed.
  const told = after(limited, { type: "paused", pause }, { type: "said", text: "1" });
  const panes = { 1: { exited: false, lastSignAt: 0 } };
  expect(decisionOn(told, HOUR, { pause, panes }).effects).toEqual([{ kind: "close-shift", shift: 1 }]);
  const paused = after(told, { type: "shift-closed", shift: 1, lastOutput: "", usage: null });
  expect(paused.attempts).toMatchObject({ reds: 0, stalls: 0 });
  expect(decisionOn(paused, 4 * HOUR).event.type).toBe(type);
});
