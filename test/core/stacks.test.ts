import { expect, test } from "vitest";
import { followerGates } from "../../src/core/ship/stacks.ts";
import { gated, openedChannel } from "../support/channels.ts";

const follower = (tests = "pass", after = "goal-1") => gated(openedChannel({ id: "goal-2", after }), "f", tests);

test.each([
  ["a green gate of its follower", {}, follower(), true],
  ["a red one", {}, follower("fail"), false],
  ["one of another channel's follower", {}, follower("pass", "goal-0"), false],
  ["one that lacks a check of its own", { pinnedChecks: ["lint"] }, follower(), false],
  ["one, under --full", { fullGate: true }, follower(), false],
  ["one, while it is hardened", { stage: "harden" }, follower(), false],
  ["one, after its own gate has spoken", { gates: [{ head: "b" }] }, follower(), false],
])("whether a blocker is proved by %s", (_name, differences, other, may) => {
  expect(followerGates({ ...openedChannel(), ...differences }, "b", [other])).toHaveLength(may ? 1 : 0);
});
