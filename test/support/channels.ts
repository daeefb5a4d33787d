/** Channels made from events alone, for tests of the pure core. */

import { decide } from "../../src/core/channel/decide.ts";
import { advance, opened } from "../../src/core/channel/fold.ts";
import { defaultSettings } from "../../src/store/settings.ts";

export const TIMERS = defaultSettings().timers;
export const STAFFING = { agent: "claude", lead: "opus", cheapest: "haiku", pinned: null };

export function openedChannel(opening = {}, staffing = STAFFING) {
  const defaults = {
    id: "goal-1",
    goal: "a goal",
    machine: "here",
    repository: { root: "/code/app", commonDir: "/code/app/.git" },
    trunk: { branch: "main", remote: null, forge: { kind: "local" } },
    base: "base",
    checkout: "/code/wt/goal-1",
    pipeline: "small",
    pinnedChecks: [],
    serial: false,
    crew: [{ name: "builder-1", worktree: "/code/wt/goal-1.builder-1" }],
  };
  return opened({ type: "opened", opening: { ...defaults, ...opening }, staffing, at: 0 });
}

export const after = (channel, ...events) =>
  events.reduce((state, event) => advance(state, { at: 0, ...event }), channel);

export const decisionOn = (channel, now = 0, observed = {}) =>
  decide(channel, { panes: {}, finishedAt: {}, awakeSince: 0, blockedBy: null, ...observed }, TIMERS, now);

/** The events of a shift that has launched and is at work. */
export function shiftAtWork(channel, member = "builder-1") {
  const shift = channel.shifts.length + 1;
  const start = {
    number: shift,
    member,
    seat: "builder",
    agent: "claude",
    model: "haiku",
    routing: "",
    startCommit: "start",
    hooks: true,
    wordsCarried: channel.words.length,
  };
  return after(
    channel,
    { type: "shift-started", start },
    { type: "shift-launched", shift },
    { type: "shift-working", shift },
  );
}

export function shiftEnded(channel, outcome, shift = channel.shifts.length) {
  return after(
    channel,
    { type: "shift-ended", shift, outcome },
    { type: "shift-closed", shift, lastOutput: "", usage: null },
  );
}

export function gated(channel, head, tests) {
  const assembled = after(channel, {
    type: "assembled",
    head,
    change: { base: "base", files: [], total: { files: 1, added: 1, removed: 0 } },
  });
  const checks = Object.entries({ typecheck: "pass", build: "pass", tests }).map(([name, verdict]) => ({
    name,
    verdict,
    command: name,
    output: "",
    ms: 1,
  }));
  return after(assembled, {
    type: "gated",
    run: { number: assembled.gateNumber, stage: assembled.stage, head, checks, ms: 3 },
  });
}
