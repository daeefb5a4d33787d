import { expect, test } from "vitest";
import { spokenAnswer } from "../../src/core/channel/fold-reading.ts";
import { allowanceUnder, requireAuthority } from "../../src/core/dispatch/authority.ts";
import { isNewTo } from "../../src/core/dispatch/hunts.ts";
import { checkedMap, stacking } from "../../src/core/dispatch/maps.ts";

const known = { path: "a.ts", line: 40, text: "The export drops rows when the page limit is reached" };

test.each([
  [{ line: 44 }, false],
  [{ line: 400 }, false],
  [{ line: 43, text: "Rows past the limit are silently dropped" }, false],
  [{ text: "Truncated output" }, false],
  [{ line: 43, text: "The file handle leaks on an error" }, true],
  [{ line: 400, text: "The import drops rows with a blank name" }, true],
  [{ path: "b.ts" }, true],
])("a finding that differs by %j is new: %s", (change, isNew) => {
  expect(isNewTo([{ findings: [known] }], { ...known, ...change })).toBe(isNew);
});

const mapOf = (edges) =>
  checkedMap(
    { name: "m", goal: "g", tickets: edges.map(([id, ...after]) => ({ id, title: id, after })) },
    "The map",
    "again",
  );

test.each([
  [[["a", "b"], ["b", "a"], ["c"]], /cycle.*a and b/],
  [[["a", "a"]], /cycle/],
  [[["a", "gone"]], /gone, which is no ticket/],
  [[["a"], ["a"]], /two tickets/],
  [[["../a"]], /lower-case/],
  [[], /needs a ticket/],
  [Array.from({ length: 13 }, (_, index) => [`t${index}`]), /12 tickets at most/],
])("a bad map is refused: %j", (edges, why) => {
  expect(() => mapOf(edges)).toThrow(why);
});

test("every ticket stacks on all of its blockers, and unrelated ones stay apart", () => {
  const { tickets } = mapOf([
    ["d", "b", "c"],
    ["a"],
    ["b", "a"],
    ["c", "a"],
    ["e", "c", "f"],
    ["f"],
    ["g", "a"],
    ["h"],
  ]);
  const bases = stacking(tickets);
  const below = (id) => (bases.get(id) ? [bases.get(id), ...below(bases.get(id))] : []);
  for (const { id, after } of tickets) expect(below(id)).toEqual(expect.arrayContaining(after));
  expect([below("g"), below("h")]).toEqual([["a"], []]);
});

test("Yari's channels share his money and end with his hours", () => {
  const authority = { since: 1, until: 100, limit: { unit: "dollars", amount: 10 } };
  const shifts = [{ closed: true, usage: { calls: 1, dollars: 1 } }];
  const live = { byYari: { since: 1, cap: 6 }, ending: null, shifts };
  const capOf = (channels, asked = null) => allowanceUnder(authority, asked, channels, 2).cap.amount;
  expect(allowanceUnder(authority, { until: 500, cap: null }, [], 2)).toMatchObject({
    until: 100,
    cap: { amount: 10 },
  });
  expect(capOf([live])).toBe(4);
  expect(capOf([{ ...live, ending: { kind: "merged" } }])).toBe(9);
  expect(() => capOf([live], { cap: { unit: "dollars", amount: 5 } })).toThrow(/only \$4\.00/);
  expect(() => capOf([live, live])).toThrow(/only \$0\.00/);
  expect(() => requireAuthority(authority, 100)).toThrow(/hours ended/);
});

test.each([
  [{}, {}, " Yes. ", 2],
  [{}, { wordsReceived: 3 }, "Yes.", 2],
  [{}, { wordsCarried: 3, wordsReceived: 3 }, "Yes.", 3],
  [{}, {}, " ", null],
  [{ hasAnsweredInTurn: true }, {}, "Done.", null],
  [{ answers: [{ upTo: 2 }] }, {}, "Done.", null],
  [{ kind: "hunt" }, {}, "Done.", null],
])("a turn's last message answers only what Yari has read and not answered: %j %j %j", (channel, shift, said, upTo) => {
  const general = { kind: "general", answers: [{ upTo: 1 }], ...channel };
  expect(spokenAnswer(general, { wordsCarried: 1, wordsReceived: 2, ...shift }, said)).toEqual(
    upTo && { type: "yari-answered", upTo, text: "Yes." },
  );
});
