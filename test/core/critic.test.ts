import { expect, test } from "vitest";
import { isLookPath, tasteOf, weighCitation } from "../../src/core/knowledge/taste.ts";
import { drawsScreen } from "../../src/core/screens.ts";
import { grantObstacles } from "../../src/core/ship/grants.ts";
import { reviewSentence, standingFindings } from "../../src/core/ship/review.ts";
import { after, decisionOn, gated, openedChannel, shiftAtWork, shiftEnded, TIMERS } from "../support/channels.ts";

const text = `## Never

- no-carousel: Nothing moves by itself.

## Look: src/pricing, docs/**/*.mdx

Calm and dense, like a bank statement.

## References

- Linear: for density, see https://linear.example/app.
- [The Swiss timetable](https://timetable.example)
`;
const taste = tasteOf([{ text, from: "the repository" }], []);

test.each([
  ["no-em-dash", "blocking"],
  ["Never: `No-Carousel`", "blocking"],
  ["Nothing moves by itself", "blocking"],
  ["Look: src/pricing, docs/**/*.mdx", "should-fix"],
  ["Look: src/pricing", "should-fix"],
  ["src/pricing", "should-fix"],
  ["reference: linear", "should-fix"],
  ["https://linear.example/app", "should-fix"],
  ["the Swiss timetable", "should-fix"],
  ['"like a bank statement"', "should-fix"],
  ["", undefined],
  ["?", undefined],
  ["and", undefined],
  ["no-gradients", undefined],
  ["https://elsewhere.example", undefined],
  ["it is ugly to my eye", undefined],
])("a finding that cites %j is %s", (cites, severity) => expect(weighCitation(taste, cites)?.severity).toBe(severity));

test.each([
  ["src/pricing/table.ts", "site", true],
  ["src/pricing-old/table.ts", "site", false],
  ["docs/a/b.mdx", "site", true],
  ["docs/a/b.md", "site", false],
  ...["css", "tsx", "jsx", "html", "SVG", "mdx"].map((kind) => [`site/a/b.${kind}`, "./site/", true]),
  ["site/b.ts", "site", false],
  ["sites/b.css", "site", false],
  ["b.css", ".", true],
  [".site/b.css", ".site", true],
])("a change to %s, with an app in %s, calls for the Critic: %s", (path, dir, calls) =>
  expect(isLookPath(taste, path) || drawsScreen({ site: { dir, routes: {} } }, path)).toBe(calls),
);

const DASH = { path: "a.css", line: 1, severity: "blocking", text: "A dash.", by: "critic" };
const REVIEWED = { kind: "reviewed" };

function seated(channel, seat) {
  const number = channel.shifts.length + 1;
  const start = { number, member: seat, seat, startCommit: channel.head, wordsCarried: channel.words.length };
  return after(channel, { type: "shift-started", start }, { type: "shift-launched", shift: number });
}

function underReview(head = "a", from = after(openedChannel(), { type: "prepared", head: "cut" }), isVisual = true) {
  const done = shiftEnded(shiftAtWork(after(from, { type: "admitted" })), { kind: "done", head });
  const called = isVisual ? [{ type: "critic-called", head }] : [];
  return seated(after(gated(done, head, "pass"), { type: "review-opened", head }, ...called), "reviewer");
}

const bothSit = (channel = underReview()) =>
  seated(after(channel, { type: "review-opened", head: channel.head, seat: "critic" }), "critic");
const shipped = (channel) => after(channel, { type: "readied", head: channel.head });
const alive = { panes: { 2: { lastSignAt: 0 }, 3: { lastSignAt: 0 } } };

test("the Critic sits beside the reviewer in a spare seat, and otherwise after it", () => {
  const opening = { type: "review-opened", head: "a", seat: "critic" };
  expect(decisionOn(underReview(), 0, { ...alive, hasSpareSeat: true }).event).toEqual(opening);
  expect(decisionOn(underReview(), 0, alive).event).toBeNull();
  expect(decisionOn(shiftEnded(underReview(), REVIEWED)).event).toEqual(opening);
});

test.each([
  [{ type: "shift-ended", shift: 3, outcome: { kind: "stalled" } }, "the Critic stalled"],
  [{ type: "shift-limited", shift: 3 }, "the Critic met a usage limit"],
  [{ type: "ran-out", cause: "clock" }, "the channel's clock ended"],
  [null, "the Critic ran out of time"],
])("after %j the ship goes on, and a grant waits", (event, why) => {
  const read = shiftEnded(bothSit(), REVIEWED, 2);
  const ending = event ?? decisionOn(read, TIMERS.review, { panes: { 3: { lastSignAt: TIMERS.review } } }).event;
  const channel = after(read, ending, { type: "shift-closed", shift: 3 }, { type: "admitted" });
  expect(decisionOn(channel).effects).toContainEqual({ kind: "publish", head: "a" });
  expect(reviewSentence(channel, "a")).toMatch(new RegExp(`^Reviewed by .* Design not judged: ${why}`));
  expect(grantObstacles(shipped(channel)).map(({ condition }) => condition)).toContain("review");
});

test("the Critic's finding outlasts a later read by the reviewer alone, unless the change no longer touches the look", () => {
  const filed = after(bothSit(), { type: "finding-filed", finding: DASH });
  const blocked = shipped(shiftEnded(shiftEnded(filed, REVIEWED, 2), REVIEWED, 3));
  const sent = after(blocked, decisionOn(blocked).event);
  const later = (isVisual) => shipped(shiftEnded(underReview("b", sent, isVisual), REVIEWED));
  expect(standingFindings(later(true), "b")).toEqual([DASH]);
  expect(decisionOn(later(true)).event).toBeNull();
  expect(standingFindings(later(false), "b")).toEqual([]);
});
