/** How long a launch can stand at a screen, by a clock that moves only when Wayari waits. */

import { expect, onTestFinished, test, vi } from "vitest";
import { standingOf } from "../../src/core/channel/view.ts";
import { readScreen } from "../../src/shift/keyboard.ts";
import { defaultSettings } from "../../src/store/settings.ts";
import { after, decisionOn, openedChannel, shiftAtWork, TIMERS } from "../support/channels.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: async (wait) => void vi.setSystemTime(Date.now() + wait) }));

const WORKTREE = "/code/wt/goal-1.builder-1";
const trust = (folder, cursor = "No") =>
  `Trust this folder?\n${folder}\n${["No, exit", "Yes, I trust this folder"].map((line) => `${line.startsWith(cursor) ? "❯" : " "} ${line}`).join("\n")}`;

test.each([
  ["takes no key", () => trust(WORKTREE), "Trust this folder?"],
  ["never stands still", () => `${trust(WORKTREE)}\n${Date.now()}`, "Trust this folder?"],
  ["names another folder", () => trust("/elsewhere"), "Trust this folder?"],
  ["is in other words", () => "Is this folder yours?\n❯ Quit\n  Yes", "Is this folder yours?"],
  ["puts the cursor back on quit", (keys) => `${trust(WORKTREE)}\n${keys.length}`, "Trust this folder?"],
])("a trust question that %s gets no Enter, and is the person's within a minute", async (_, screen, question) => {
  vi.useFakeTimers({ toFake: ["Date"], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const [start] = shiftAtWork(openedChannel()).shifts;
  let channel = after(
    openedChannel(),
    { type: "admitted" },
    { type: "prepared", head: "start" },
    { type: "shift-started", start: { ...start, working: undefined } },
    { type: "shift-launched", shift: 1 },
  );
  const { attempts } = channel;
  const panes = { 1: { exited: false, lastSignAt: 0 } };
  expect(decisionOn(channel, TIMERS.launch, { panes }).effects).toContainEqual({ kind: "read-screen", shift: 1 });
  vi.setSystemTime(TIMERS.launch);

  const keys = [];
  const tmux = { screen: async () => screen(keys), press: async (_session, key) => void keys.push(key) };
  const record = (event) => void (channel = after(channel, event));
  await readScreen({ channel, tmux, record, settings: defaultSettings(), signal: new AbortController().signal }, 1);
  expect(Date.now()).toBeLessThan(60_000);
  expect(keys).not.toContain("Enter");
  expect(standingOf(channel)).toMatchObject({
    state: "waiting",
    activity: expect.stringContaining(question),
    next: ["wayari attach goal-1 builder-1"],
  });
  // However long the person takes.
  expect(decisionOn(channel, 86_400_000, { panes }).event).toBeNull();
  expect(channel.attempts).toEqual(attempts);
});
