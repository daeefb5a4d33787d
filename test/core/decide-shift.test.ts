import { expect, test } from "vitest";
import { eventsOf } from "../../src/shift/signals.ts";
import { after, decisionOn, openedChannel, shiftAtWork } from "../support/channels.ts";

const working = shiftAtWork(after(openedChannel(), { type: "prepared", head: "cut" }, { type: "admitted" }));
const dueAt = (channel, now, lastSignAt = 0) =>
  decisionOn(channel, now, { panes: { 1: { exited: false, exitCode: null, lastSignAt } } }).effects.map(
    ({ kind }) => kind,
  );
const signalled = (channel, signal) => after(channel, ...eventsOf(signal, channel, channel.shifts[0]));

test("an outage is waited out for minutes, and then holds with no attempt spent", () => {
  const failed = { kind: "turn-failed", message: "529 Overloaded" };
  let channel = working;
  for (const seconds of [2, 8, 32, 128, 512]) {
    channel = signalled(channel, failed);
    expect(dueAt(channel, seconds * 1000 - 1)).toEqual([]);
    expect(dueAt(channel, seconds * 1000)).toEqual(["remind"]);
    channel = after(channel, { type: "shift-reminded", shift: 1 });
  }
  expect(signalled(channel, failed)).toMatchObject({ hold: { reason: "agent-unavailable" }, attempts: { stalls: 0 } });
});

test("nothing is typed into an open prompt", () => {
  const asking = after(signalled(working, { kind: "asking", question: "may it?" }), { type: "said", text: "hello" });
  expect(dueAt(asking, 0)).toEqual([]);
  expect(dueAt(signalled(asking, { kind: "working" }), 0)).toEqual(["type-words"]);
});
