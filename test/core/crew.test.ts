import { expect, test } from "vitest";
import { isMerge } from "../../src/core/channel/acts.ts";
import { reminderFor } from "../../src/core/crew/briefing.ts";
import { parseConfig } from "../../src/core/config.ts";
import { planProblem } from "../../src/core/crew/plan.ts";
import { SHIPPED_ROLES, wear } from "../../src/core/crew/roles.ts";
import { after, decisionOn, gated, openedChannel, shiftAtWork, shiftEnded } from "../support/channels.ts";

const ROLES = [...SHIPPED_ROLES, { name: "mine", stance: null, text: "My own." }];
const atWork = () => shiftAtWork(after(openedChannel(), { type: "prepared", head: "opened" }, { type: "admitted" }));

test("31 roles ship, in six archetypes", () => {
  const distinct = (key) => new Set(SHIPPED_ROLES.map((role) => role[key])).size;
  expect([distinct("name"), distinct("text"), distinct("archetype")]).toEqual([31, 31, 6]);
});

test("roles keep their order, a repeat counts once, and a person's own stacks with either stance", () => {
  const names = (...asked) => wear(...asked, ROLES).map(({ name }) => name);
  expect(names(["test-writer", "mine", "Debugger", "debugger"], "writes")).toEqual(["test-writer", "mine", "debugger"]);
  expect(names(["Reviewer", "mine"], "reads")).toEqual(["reviewer", "mine"]);
});

test.each([
  [["debugger", "critic"], "writes", "debugger writes code and critic only reads"],
  [["reviewer"], "writes", "a builder cannot wear it"],
  [["debugger"], "reads", "a reading seat cannot wear it"],
  [["debugger", "pruner", "backend", "mine"], "writes", "3 roles at most"],
  [["constructor"], "writes", 'No role is named "constructor"'],
])("%j are refused where the stance is %s", (names, stance, cause) => {
  expect(() => wear(names, stance, ROLES)).toThrow(cause);
});

test.each([
  ["- src/a.ts: mend it\n- Then run the tests.", null],
  ["1. **`./src/a.ts:12`**: mend it\n* Makefile: add a rule\n- src/ holds both", null],
  ["- `my docs/b.md` (new): explain\n- `my docs/b.md`: link it", null],
  ["- e.g. keep it small\n- src/b.ts: (new) helper", null],
  ["Mend the export.", "names no file"],
  ["- src/a.ts: mend\n- src/b.ts: mend", "has no src/b.ts"],
  ["- ../b.ts (new): add", "from the repository's root"],
])("the plan %j", (plan, problem) => {
  expect(planProblem(plan, ["src/a.ts", "Makefile"])).toEqual(problem && expect.stringContaining(problem));
});

test.each([
  ["merge", true],
  ["Merge this pull request into main.", true],
  ["gh pr merge 12", true],
  ["merge main into my branch", false],
  ["merge the two user tables", false],
  ["merge my work into staging", false],
])("whether %j asks for the channel's merge", (act, expected) => {
  expect(isMerge(act, openedChannel())).toBe(expected);
});

test.each([
  ["the approved commit merges", "approved", true, [], "merge-ordered"],
  ["a later commit does not", "later", true, [], undefined],
  ["a denial does not", "approved", false, [], undefined],
  ["a kill takes the approval back", "approved", true, [{ type: "killed" }, { type: "resumed" }], undefined],
  [
    "a press that was refused is not made again",
    "approved",
    true,
    [
      { type: "merge-ordered", order: {}, request: "1" },
      { type: "merge-refused", refusal: {} },
    ],
    undefined,
  ],
])("%s", (_name, head, approved, later, expected) => {
  const request = { id: "1", act: "merge", covers: [], shift: 1, merges: ["approved"] };
  const answered = after(atWork(), { type: "requested", request }, { type: "answered", request: "1", approved });
  const ready = after(
    gated(shiftEnded(answered, { kind: "done", head }), "gated", "pass"),
    { type: "readied", head: "gated" },
    ...later,
  );
  expect(decisionOn(ready).event?.type).toBe(expected);
});

test("an agent that asked is never stalled, whatever its hooks say meanwhile", () => {
  const asked = after(
    atWork(),
    { type: "shift-asked", shift: 1, question: "Which?", own: true },
    { type: "shift-working", shift: 1 },
  );
  const panes = { 1: { exited: false, exitCode: null, lastSignAt: 0 } };
  expect(decisionOn(asked, 86_400_000, { panes }).event).toBeNull();
});

test.each([["off"], [{ alow: [] }], [{ allow: ["https://example.com"] }], [{ allow: ["localhost:5432"] }]])(
  "sandbox %j is refused",
  (sandbox) => {
    expect(() => parseConfig({ sandbox }, "wayari.json")).toThrow(/sandbox/);
  },
);

test.each([
  [true, "(deploy) was approved: do it once"],
  [false, "(deploy) was not approved"],
])("an agent that stopped waiting hears the answer to its request", (approved, expected) => {
  const request = { id: "1", act: "deploy", covers: [], shift: 1 };
  const idle = after(atWork(), { type: "requested", request }, { type: "shift-idle", shift: 1 });
  const channel = after(idle, { type: "answered", request: "1", approved });
  expect(reminderFor(channel, channel.shifts[0])).toMatch(expected);
});
