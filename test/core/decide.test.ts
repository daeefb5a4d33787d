import { expect, test } from "vitest";
import { routeBuilder } from "../../src/core/crew/routing.ts";
import { standingOf } from "../../src/core/channel/view.ts";
import {
  after,
  decisionOn,
  gated,
  openedChannel,
  shiftAtWork,
  shiftEnded,
  STAFFING,
  TIMERS,
} from "../support/channels.ts";

const DONE = { kind: "done", head: "work", summary: null, doubt: null };
const fresh = after(openedChannel(), { type: "prepared", head: "cut" }, { type: "admitted" });
const working = shiftAtWork(fresh);
const alive = { panes: { 1: { exited: false, exitCode: null, lastSignAt: 0 } } };
const kinds = ({ effects }) => effects.map(({ kind }) => kind);
const repeated = (times, step) =>
  Array.from({ length: times }).reduce((channel, _, index) => step(channel, index), fresh);
const red = (channel, index) => gated(shiftEnded(shiftAtWork(channel), DONE), `head-${index}`, "fail");
const stall = (channel) => shiftEnded(shiftAtWork(channel), { kind: "stalled" });

test("reds and stalls count apart: the third red or the fourth stall holds", () => {
  const nearly = [1, 2, 3].reduce(stall, repeated(2, red));
  expect(kinds(decisionOn(nearly))).toEqual(["begin-shift"]);
  expect(decisionOn(red(nearly, 3)).event).toMatchObject({
    hold: { reason: "gate-red", message: expect.stringContaining("tests") },
  });
  expect(decisionOn(stall(nearly)).event).toMatchObject({ hold: { reason: "stalled" } });
});

test("lost sessions spend no attempt, and are bounded all the same", () => {
  const lose = (channel) => shiftEnded(shiftAtWork(channel), { kind: "lost" });
  expect(routeBuilder(STAFFING, repeated(4, lose).attempts).model).toBe("haiku");
  expect(decisionOn(repeated(5, lose)).event).toMatchObject({ hold: { reason: "sessions-lost" } });
});

test("silence brings a checkpoint and then a restart, unless a person is awaited or the machine slept", () => {
  expect(kinds(decisionOn(working, TIMERS.quiet - 1, alive))).toEqual([]);
  expect(kinds(decisionOn(working, TIMERS.quiet, alive))).toEqual(["checkpoint"]);
  expect(decisionOn(working, TIMERS.stall, alive).event).toMatchObject({ outcome: { kind: "stalled" } });
  expect(decisionOn(working, TIMERS.stall, { ...alive, awakeSince: 1 }).event).toBeNull();
  expect(
    decisionOn(after(working, { type: "shift-asked", shift: 1, question: "?" }), TIMERS.stall * 9, alive).event,
  ).toBeNull();
});

test("a tmux that cannot be asked is not a lost session", () => {
  expect(decisionOn(working, 0, { panes: null })).toMatchObject({ event: null, wakeAt: TIMERS.tick });
  expect(decisionOn(working).event).toMatchObject({ outcome: { kind: "lost" } });
});

test("a green gate that finishes after the person has asked for more ships nothing", () => {
  const gating = after(shiftEnded(working, DONE), { type: "assembled", head: "old", change: null });
  const [run] = gated(shiftEnded(working, DONE), "old", "pass").gates;
  const late = after(gating, { type: "said", text: "one more thing" }, { type: "gated", run });
  expect(kinds(decisionOn(late))).toEqual(["begin-shift"]);
  expect(kinds(decisionOn(after(gating, { type: "gated", run })))).toEqual(["publish"]);
});

test("words that never reached the agent get a shift of their own", () => {
  const told = after(working, { type: "said", text: "also this" }, { type: "words-typed", shift: 1, words: 1 });
  expect(kinds(decisionOn(shiftEnded(told, DONE)))).toEqual(["begin-shift"]);
  expect(kinds(decisionOn(shiftEnded(after(told, { type: "words-received", shift: 1, words: 1 }), DONE)))).toEqual([
    "assemble",
  ]);
});

test("a failing step is retried ever later, and then holds", () => {
  const setback = (channel) => after(channel, { type: "setback", effect: "begin-shift", message: "disk full" });
  expect(decisionOn(repeated(2, setback))).toMatchObject({ effects: [], wakeAt: TIMERS.retry * 4 });
  expect(standingOf(repeated(2, setback))).toMatchObject({
    state: "waiting",
    activity: expect.stringContaining("disk full"),
  });
  expect(kinds(decisionOn(repeated(2, setback), TIMERS.retry * 4))).toEqual(["begin-shift"]);
  expect(decisionOn(repeated(6, setback)).event).toMatchObject({ hold: { reason: "fault" } });
});

test.each(["killed", "archived"])("a channel that was %s only closes its shift", (type) => {
  const stopped = after(working, { type });
  expect(kinds(decisionOn(stopped, 0, alive))).toEqual(["close-shift"]);
  const closed = after(
    stopped,
    { type: "shift-closed", shift: 1, lastOutput: "", usage: null },
    { type: "said", text: "hello" },
  );
  expect(decisionOn(closed)).toEqual({ event: null, effects: [], wakeAt: null });
});
