import { planOf, type Channel } from "../core/channel/channel.ts";
import { planProblem } from "../core/crew/plan.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import type { GateResult } from "../core/checks/verdict.ts";
import type { Git } from "../system/git.ts";

export const filesAt = (git: Git, commit: string): Promise<string[]> =>
  git.entries(["ls-tree", "-r", "-z", "--full-tree", "--name-only", commit]);

/** The plan stage's gate, by hand: a channel's plan against the commit that it was made for. */
export async function gatePlan(git: Git, channel: Channel | undefined): Promise<GateResult> {
  if (!channel)
    wrongCall("no-channel", "A plan belongs to a channel, so run this in a channel's checkout.", "wayari status");
  const plan = planOf(channel) ?? refuse("no-plan", `${channel.id} has no plan.`, `wayari status ${channel.id}`);
  const problem = planProblem(plan, await filesAt(git, channel.base));
  if (problem) refuse("gate-red", problem);
  return { checks: [{ name: "plan", verdict: "pass", command: null, output: "", ms: 0 }], ms: 0 };
}
