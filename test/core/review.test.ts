import { expect, test } from "vitest";
import { forgeRefusal } from "../../src/core/ship/merge-rules.ts";
import { grantObstacles, nextUnderGrant } from "../../src/core/ship/grants.ts";
import { namesInGoal } from "../../src/core/ship/inspection.ts";
import { filePatches, isInDiff, weakenedTests } from "../../src/core/ship/patch.ts";
import { judgeProof } from "../../src/core/ship/proofs.ts";
import { reviewSentence, standingFindings } from "../../src/core/ship/review.ts";
import { withoutMeasurements } from "../../src/core/ship/sanitizer.ts";
import { after, decisionOn, gated, openedChannel, shiftAtWork, shiftEnded, TIMERS } from "../support/channels.ts";

const HOUR = 3_600_000;
const CLEAN = {
  base: "base",
  surfaces: [{ name: "help", state: "undeclared" }],
  missing: [],
  weakened: [],
  patch: "p",
};
const BLOCKING = { path: "a.ts", line: 1, severity: "blocking", text: "Wrong." };

const built = (channel, head) => {
  const done = shiftEnded(shiftAtWork(after(channel, { type: "admitted" })), { kind: "done", head });
  return after(gated(done, head, "pass"), { type: "review-opened", head });
};

function underReview(channel, member = "reviewer") {
  const number = channel.shifts.length + 1;
  const start = { number, member, seat: "reviewer", startCommit: channel.head, wordsCarried: channel.words.length };
  return after(channel, { type: "shift-started", start }, { type: "shift-launched", shift: number });
}

function ready({ opening, from, head = "a", by, findings = [], outcome = { kind: "reviewed" }, inspection = {} } = {}) {
  const reading = underReview(
    built(from ?? after(openedChannel(opening), { type: "prepared", head: "cut" }), head),
    by,
  );
  const filed = after(reading, ...findings.map((finding) => ({ type: "finding-filed", finding })));
  const inspected = inspection ? [{ type: "inspected", head, inspection: { ...CLEAN, ...inspection } }] : [];
  return after(shiftEnded(filed, outcome), ...inspected, { type: "readied", head });
}

const granted = (channel) => after(channel, { type: "granted", until: HOUR });
const turn = { grantTurn: { channel: "goal-1", lastTriedAt: 0 } };
const isTried = (channel, now = TIMERS.grant, observed = turn) =>
  decisionOn(channel, now, observed).event?.type === "merge-ordered";

const noFollow = { noFollow: true };
const unmet = {
  ready: after(ready(), { type: "killed" }),
  "ready, as it is held": after(ready(), { type: "held", hold: { reason: "head-moved", message: "", next: [] } }),
  "ready, as it is back at work": after(ready(), { type: "said", text: "more" }),
  gate: after(ready(), { type: "gated", run: { stage: "merge", head: "a", checks: [] } }),
  review: ready({ outcome: { kind: "stalled" } }),
  "review by an author": ready({ by: "builder-1" }),
  "review of another commit": after(
    built(after(ready(), { type: "said", text: "more" }), "b"),
    { type: "inspected", head: "b", inspection: CLEAN },
    { type: "readied", head: "b" },
  ),
  findings: ready({ opening: noFollow, findings: [BLOCKING] }),
  comments: after(ready({ opening: noFollow }), { type: "comments-seen", comments: [{ id: "1", trusted: true }] }),
  goal: ready({ inspection: { missing: ["a.ts"] } }),
  behaviour: ready({ inspection: { surfaces: [{ name: "checks", state: "changed" }] } }),
  "behaviour that failed": ready({ inspection: { surfaces: [{ name: "help", state: "failed" }] } }),
  "behaviour not taken": ready({ inspection: null }),
  tests: after(ready(), { type: "gated", run: { ...ready().gates[0], stage: "merge", testLosses: ["It skips one."] } }),
  "tests that the gate does not read": ready({ inspection: { weakened: ["lib.rs"] } }),
  stack: ready({ opening: { after: "goal-0" } }),
  "stack that has not moved onto the trunk": { ...ready(), changes: { a: { stacked: true } } },
};

test.each(Object.entries(unmet))("a grant waits on %s alone", (name, channel) => {
  expect(grantObstacles(channel).map(({ condition }) => condition)).toEqual([name.split(/[ ,]/)[0]]);
  expect(isTried(granted(channel))).toBe(false);
});

test("a grant is tried only while it lasts, on its turn, and a minute after the last try", () => {
  const channel = granted(ready({ findings: [{ ...BLOCKING, severity: "should-fix" }] }));
  expect(isTried(channel)).toBe(true);
  expect(isTried(ready())).toBe(false);
  expect(nextUnderGrant([channel], HOUR)).toBeNull();
  expect(nextUnderGrant([after(channel, { type: "archived" })], 0)).toBeNull();
  expect(isTried(channel, TIMERS.grant - 1)).toBe(false);
  expect(isTried(channel, HOUR)).toBe(false);
  expect(isTried(channel, TIMERS.grant, { grantTurn: { channel: "other", lastTriedAt: 0 } })).toBe(false);
  expect(isTried(after(channel, { type: "grant-ended", why: "revoked" }))).toBe(false);
  expect(isTried(ready({ from: after(channel, { type: "said", text: "more" }), head: "b" }))).toBe(false);

  const trying = after(channel, { type: "merge-ordered", order: { head: "a", granted: true }, at: 5 });
  expect(decisionOn(after(trying, { type: "said", text: "wait" })).event.refusal.reason).toBe("grant-ended");
  const other = granted(ready({ opening: { id: "goal-2" } }));
  expect(nextUnderGrant([trying, other], 0)).toBeNull();
  expect(nextUnderGrant([after(ready(), { type: "merge-ordered", order: { head: "a" } }), other], 0)).toBeNull();
  expect(nextUnderGrant([after(trying, { type: "merge-refused", refusal: {} }), other], 0)).toBe("goal-2");
});

const check = (state, required = false) => ({ checks: [{ name: "unit", state, required }] });

test.each([
  [{}, undefined],
  [{ state: "closed" }, "pr-closed"],
  [{ head: "b" }, "head-moved"],
  [{ base: "other" }, "wrong-base"],
  [{ draft: true }, "draft"],
  [{ conflicts: "some" }, "conflict"],
  [{ conflicts: "unknown" }, "mergeability-unknown"],
  [check("failed"), "checks-failed"],
  [check("pending"), "checks-pending"],
  [check("not-started"), "checks-not-started"],
  [check("not-started", true), "checks-required"],
  [{ expectsChecks: true }, "checks-not-started"],
  [{ behind: true }, "behind"],
  [{ blockedBy: "it needs an approving review" }, "merge-blocked"],
  [{ queue: "required" }, "merge-queue"],
])("under a grant, the forge's %j is refused as %s", (differences, reason) => {
  const view = { state: "open", head: "a", base: "main", conflicts: "none", queue: "none", checks: [], ...differences };
  expect(forgeRefusal(openedChannel(), { head: "a", granted: true }, view)?.reason).toBe(reason);
});

test("a reviewer that always blocks gets three follow-ups, and red CI then holds where a finding does not", () => {
  let channel = ready({ findings: [BLOCKING] });
  for (let event; (event = decisionOn(channel).event) && channel.shifts.length < 20;)
    channel = ready({ from: after(channel, event), head: `h${channel.shifts.length}`, findings: [BLOCKING] });
  expect(channel).toMatchObject({ step: "ready", hold: null, shifts: { length: 8 } });
  expect(standingFindings(channel, channel.head)).toEqual([BLOCKING]);
  expect(isTried(granted(channel))).toBe(false);
  const nextDay = decisionOn(channel, 24 * 3_600_000);
  expect([nextDay.event, nextDay.effects.filter(({ kind }) => kind.startsWith("begin"))]).toEqual([null, []]);

  const red = after(channel, { type: "trouble-seen", head: channel.head, trouble: { checks: [{ name: "unit" }] } });
  const { event } = decisionOn(red);
  expect(event.hold.reason).toBe("ci-red");
  expect(decisionOn(after(red, event, { type: "resumed" })).event.type).toBe("followed-up");
});

test("no follow-up starts with --no-follow, or past the clock", () => {
  const blocked = ready({ findings: [BLOCKING] });
  expect(decisionOn(blocked).event.type).toBe("followed-up");
  expect(decisionOn(ready({ opening: noFollow, findings: [BLOCKING] })).event).toBeNull();
  expect(decisionOn({ ...blocked, allowance: { until: 5 } }, 5).event).toBeNull();
});

test("a finding stands until a later commit is read to the end", () => {
  const sent = after(ready({ findings: [BLOCKING] }), { type: "said", text: "mend" });
  expect(standingFindings(ready({ from: sent, head: "b", outcome: { kind: "lost" } }), "b")).toEqual([BLOCKING]);
  expect(standingFindings(ready({ from: sent, head: "b" }), "b")).toEqual([]);
});

test.each([
  [{ type: "ran-out", cause: "clock" }, "clock ended"],
  [{ type: "shift-limited", shift: 2 }, "usage limit"],
  [{ type: "shift-ended", shift: 2, outcome: { kind: "stalled" } }, "stalled"],
  [{ type: "shift-ended", shift: 2, outcome: { kind: "lost" } }, "lost its session"],
])("after %j the ship goes on, and the record says why", (event, words) => {
  const reading = underReview(built(after(openedChannel(), { type: "prepared", head: "cut" }), "a"));
  const channel = after(reading, event, { type: "shift-closed", shift: 2 }, { type: "admitted" });
  expect(decisionOn(channel).effects).toContainEqual({ kind: "publish", head: "a" });
  expect(reviewSentence(channel, "a")).toContain(words);
});

test("words said during a review go to a builder", () => {
  const reading = underReview(built(after(openedChannel(), { type: "prepared", head: "cut" }), "a"));
  const channel = after(reading, { type: "said", text: "also this" }, { type: "shift-closed", shift: 2 });
  expect(decisionOn(channel).effects).toContainEqual({ kind: "begin-shift", member: "builder-1" });
});

test.each([
  "This took about 5 minutes.",
  "I spent $0.42 on it.",
  "It took me three attempts.",
  "Fixed on the second try.",
  "All done in 90s!",
  "- **Cost:** $1.20",
  "We used 12k tokens.",
  "After 2 tries I found it.",
])("the sanitizer drops %j", (claim) => {
  expect(withoutMeasurements(`Kept. ${claim}\nKept too.`).split(/\s+/).join(" ")).toBe("Kept. Kept too.");
});

test.each([
  "The retry gives up after 3 attempts.",
  "The timeout is now 30 seconds.",
  "The plan costs $5 a month, and the page said $50.",
  "I used a token from the header.",
  "I made a second pass unnecessary.",
  "The query took 4 seconds before the index.",
])("the sanitizer keeps %j", (sentence) => expect(withoutMeasurements(sentence)).toBe(sentence));

test.each([
  ["make signIn in src/auth.ts honour --dry-run and MAX_TRIES.", ["signIn", "src/auth.ts", "--dry-run", "MAX_TRIES"]],
  ["rename `Cart` and total() in ./lib/", ["Cart", "total", "lib/"]],
  ["fix it on macOS and/or Node.js 20.1, e.g. by 1/2/2027, see https://x.test/a/b.html", []],
])("the goal %j names %j", (goal, names) => expect(namesInGoal(goal)).toEqual(names));

const patch = (path, body, header = "") =>
  `diff --git a/${path} b/${path}\n${header}--- a/${path}\n+++ b/${path}\n@@ -3,2 +3,2 @@\n${body}\n`;

test.each([
  [patch("src/lib.rs", "-#[test]\n+#[tokio::test]"), false],
  [patch("notes.md", "+#[ignore]"), false],
  [patch("src/lib.rs", "+#[ignore]"), true],
  [patch("src/lib.rs", "-    #[test]"), true],
  [patch("CartTest.java", "+  @Disabled"), true],
  [patch("cart_spec.rb", "-  it 'adds' do"), true],
])("%j weakens tests: %s", (diff, weakens) => expect(weakenedTests(filePatches(diff))).toHaveLength(Number(weakens)));

test("a line is in the diff only inside a hunk", () => {
  const files = filePatches(patch("a b.ts", " same\n-old\n+new"));
  expect([2, 3, 4, 5].map((line) => isInDiff(files, "a b.ts", line))).toEqual([false, true, true, false]);
});

const fails = (output) => ({ passed: false, output });
const jest = (received) =>
  fails(`  expect(received).toBe(expected)\n  Expected: 2\n  Received: ${received}\nTime: ${received}s`);

test.each([
  ["red", [fails("AssertionError: 1 == 2\n(3ms)"), fails("AssertionError: 1 == 2\n(9ms)")]],
  ["red", [jest(1), jest(1)]],
  ["unsteady", [jest(1), jest(3)]],
  ["unsteady", [jest(1), { passed: true, output: "" }]],
  ["broken", [fails("Cannot find module"), fails("Cannot find module")]],
  ["passes", [{ passed: true, output: "" }]],
])("a proof is %s", (verdict, runs) => expect(judgeProof(runs).verdict).toBe(verdict));
