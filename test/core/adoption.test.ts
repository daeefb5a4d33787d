import { expect, test } from "vitest";
import { approvedMerge } from "../../src/core/channel/acts.ts";
import { allowanceAfterAdoption } from "../../src/core/channel/adopted-record.ts";
import { overrunHold } from "../../src/core/money/allowance.ts";
import { isGranted } from "../../src/core/ship/grants.ts";
import { after, decisionOn, openedChannel } from "../support/channels.ts";

const limits = (until, amount) => ({ since: 0, until, cap: amount ? { unit: "dollars", amount } : null });

test.each([
  [null, null, [undefined, undefined, true]],
  [null, limits(null, null), [undefined, undefined, true]],
  [null, limits(9, null), [9, undefined, true]],
  [limits(5, null), limits(9, null), [5, undefined, true]],
  [limits(null, 3), limits(9, 20), [9, 3, true]],
  [null, limits(null, 20), [null, 20, false]],
  [limits(5, null), limits(9, 20), [5, 20, false]],
])("given %j, a channel that had %j", (given, carried, expected) => {
  const { allowance, mayArm } = allowanceAfterAdoption(given, carried);
  expect([allowance?.until, allowance?.cap?.amount, mayArm]).toEqual(expected);
});

test("a cap that came along holds the crew until arm gives one, and the remote is then told", () => {
  const { allowance } = allowanceAfterAdoption(null, limits(null, 20));
  const adoption = { head: "a", pushed: {}, stage: "build", words: [], due: ["builder-1"], spentElsewhere: allowance };
  const adopted = after(openedChannel({}, null), { type: "adopted", adoption }, { type: "prepared", head: "a" });
  const { event } = decisionOn(adopted);
  expect(event.hold).toEqual(overrunHold(adopted, "adopted"));
  expect(event.hold.next).toEqual(["wayari arm goal-1 --limit 20"]);
  const held = after(adopted, event, { type: "said", text: "go on" });
  expect(held.hold).toEqual(event.hold);
  const armed = after(held, { type: "armed", staffing: openedChannel().staffing, allowance });
  expect(armed).toMatchObject({ hold: null, ranOut: null, pushesOwed: held.pushesOwed + 1 });
});

test("neither a grant nor an approved merge covers what another machine did meanwhile", () => {
  const request = { id: "goal-1.1", act: "merge", covers: [], shift: null, merges: ["a"] };
  const allowed = after(
    openedChannel(),
    { type: "granted", until: 9 },
    { type: "requested", request },
    { type: "answered", request: request.id, approved: true },
  );
  const adoption = { head: "b", pushed: {}, stage: "build", words: [], due: [] };
  const back = after(allowed, { type: "adopted-away" }, { type: "adopted", adoption });
  const mayMerge = (channel) => [
    isGranted(channel, 0),
    approvedMerge({ ...channel, step: "ready", readyHead: "b" }) !== null,
  ];
  expect(mayMerge(allowed)).toEqual([true, true]);
  expect(mayMerge(back)).toEqual([false, false]);
});
