import { planProblem } from "../core/crew/plan.ts";
import { refuse } from "../core/refusal.ts";
import { filesAt } from "./gate-plan.ts";
import { handIn, liveShiftOf } from "./sitting.ts";
import { defineVerb, prose } from "./verb.ts";

export const done = defineVerb({
  runsIn: "daemon",
  input: { plan: prose("The plan, or - to read it from standard input.") },
  fromStandardInput: "plan",
  async run({ plan }, call) {
    const { channel, shift } = liveShiftOf(call);
    const context = call.factory.context(channel.id, call.signal);
    await (await import("../shift/reading.ts")).requireUntouched(context, shift);
    const problem = planProblem(plan, await filesAt(context.git, shift.startCommit));
    if (problem) refuse("bad-plan", `Not done yet. ${problem}`, "wayari done --plan -");
    return handIn(call, { kind: "planned", plan }, shift.startCommit);
  },
});
