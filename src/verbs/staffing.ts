import { agentNamed } from "../agents/registry.ts";
import type { Staffing } from "../core/channel/channel.ts";
import { workEnvironment } from "../core/environment.ts";
import { refuse, Refused } from "../core/refusal.ts";
import { readLead } from "../store/lead.ts";
import { underPlan } from "../store/plan.ts";
import { readSettings } from "../store/settings.ts";
import { requireTmux } from "../system/programs.ts";
import { withheldKeys } from "./allowance.ts";
import { requireModel } from "./lead.ts";
import type { Call } from "./verb.ts";

/** Who would work a channel that is armed now. Refuses, before anything is spent, when they could not. */
export async function chooseStaffing(call: Call, pinned: string | null): Promise<Staffing> {
  const { home, env } = call;
  const lead =
    readLead(home) ??
    refuse(
      "no-lead",
      "Yari has no model yet. There is no default, as it would set the price of every shift.",
      "wayari lead opus",
      "wayari lead",
    );
  const agent = agentNamed(lead.agent, readSettings(home));
  const agentEnv = underPlan(home, workEnvironment(env, null));
  await requireTmux(env);
  await agent.requireReady(agentEnv).catch((error: unknown) => {
    const withheld = withheldKeys(call);
    if (!withheld || !(error instanceof Refused) || error.refusal.reason !== "agent-signed-out") throw error;
    refuse(error.refusal.reason, `${error.message} ${withheld}`, ...error.refusal.next, "wayari plan api");
  });
  if (pinned && pinned !== lead.model) await requireModel(agent, pinned, agentEnv);
  return {
    agent: agent.name,
    lead: lead.model,
    cheapest: agent.cheapest,
    ...(lead.builder && { builder: lead.builder }),
    pinned,
  };
}
