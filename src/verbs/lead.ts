import type { Agent } from "../agents/agent.ts";
import { agentNamed, allAgents, DEFAULT_AGENT } from "../agents/registry.ts";
import { ok } from "../core/envelope.ts";
import { workEnvironment, type Env } from "../core/environment.ts";
import { didYouMean } from "../core/nearest.ts";
import { Refused, wrongCall } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { readLead, writeLead } from "../store/lead.ts";
import { underPlan } from "../store/plan.ts";
import { readSettings } from "../store/settings.ts";
import { defineVerb, optionalText } from "./verb.ts";

/** A model that Wayari has not heard of may be a newer one, so it is taken if it can answer. */
export async function requireModel(agent: Agent, model: string, env: Env): Promise<void> {
  if (!agent.probe || agent.models.includes(model)) return;
  const hint = didYouMean(model, agent.models);
  const unknown = `${agent.name} has no model named "${model}".${hint || ` It has ${listed(agent.models)}.`}`;
  if (hint) wrongCall("unknown-model", unknown, "wayari lead");
  await agent.requireReady(env);
  try {
    await agent.probe(model, env);
  } catch (error) {
    // A sign-in fault or an outage says nothing about the name.
    if (!(error instanceof Refused) || error.refusal.reason !== "unknown-model") throw error;
    wrongCall("unknown-model", unknown, "wayari lead");
  }
}

export const lead = defineVerb({
  runsIn: "caller",
  input: {
    model: optionalText("The model. Leave it out to list them."),
    agent: optionalText(`The agent CLI that runs it. The default is ${DEFAULT_AGENT}.`),
  },
  positionals: ["model"],
  async run({ model, agent: name }, { home, env }) {
    const settings = readSettings(home);
    const agents = allAgents(settings).map((agent) => ({ name: agent.name, models: agent.models }));
    if (!model) {
      const current = readLead(home);
      const rows = agents.map((agent) => `  ${agent.name}: ${agent.models.join(", ") || "any model name"}`);
      const heading = current ? `Yari is on ${current.model}, through ${current.agent}.` : "Yari has no model yet.";
      return ok(
        "models",
        [heading, ...rows].join("\n"),
        { lead: current, agents },
        current ? [] : ["wayari lead opus"],
      );
    }
    const agent = agentNamed(name ?? DEFAULT_AGENT, settings);
    await requireModel(agent, model, underPlan(home, workEnvironment(env, null)));
    const chosen = { agent: agent.name, model };
    writeLead(home, chosen);
    return ok("lead-set", `Yari is on ${model}, through ${agent.name}.`, { lead: chosen, agents }, [
      'wayari start "<goal>"',
    ]);
  },
});
