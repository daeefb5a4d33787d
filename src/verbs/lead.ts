import type { Agent } from "../agents/agent.ts";
import { agentNamed, allAgents, DEFAULT_AGENT } from "../agents/registry.ts";
import { ok } from "../core/envelope.ts";
import { workEnvironment, type Env } from "../core/environment.ts";
import { didYouMean } from "../core/nearest.ts";
import { refuse, Refused, wrongCall } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { readLead, writeLead, type Lead } from "../store/lead.ts";
import { underPlan } from "../store/plan.ts";
import { readSettings } from "../store/settings.ts";
import { defineVerb, optionalText } from "./verb.ts";

/** A model that Wayari has not heard of may be a newer one, so it is taken if it can answer. */
export async function requireModel(agent: Agent, model: string, env: Env): Promise<void> {
  if (!agent.probe || agent.models.includes(model)) return;
  const hint = didYouMean(model, agent.models);
  const unknown = `${agent.name} has no model named "${model}".${hint || ` It has ${listed(agent.models)}.`}`;
  // A newer model differs from a known one by a digit, as a slip would.
  const family = (name: string): string => name.replace(/[\d.]+/g, "#");
  if (hint && !agent.models.some((known) => family(known) === family(model)))
    wrongCall("unknown-model", unknown, "wayari lead");
  await agent.requireReady(env);
  try {
    await agent.probe(model, env);
  } catch (error) {
    // A sign-in fault or an outage says nothing about the name.
    if (!(error instanceof Refused) || error.refusal.reason !== "unknown-model") throw error;
    wrongCall("unknown-model", unknown, "wayari lead");
  }
}

const leadSentence = ({ model, agent, builder }: Lead): string =>
  `Yari is on ${model}, through ${agent}.${builder ? ` Builders start on ${builder}.` : ""}`;

export const lead = defineVerb({
  runsIn: "caller",
  input: {
    model: optionalText("The model. Leave it out to list them."),
    agent: optionalText(`The agent CLI that runs it. The default is the one that lists it, or ${DEFAULT_AGENT}.`),
    builder: optionalText("The model for a builder's first attempt, or cheapest to go back to routing's own."),
  },
  positionals: ["model"],
  async run({ model, agent: name, builder }, { home, env }) {
    const settings = readSettings(home);
    const agents = allAgents(settings).map((agent) => ({ name: agent.name, models: agent.models }));
    const current = readLead(home);
    if (!model && !builder) {
      const rows = agents.map((agent) => `  ${agent.name}: ${agent.models.join(", ") || "any model name"}`);
      const heading = current ? leadSentence(current) : "Yari has no model yet.";
      return ok(
        "models",
        [heading, ...rows].join("\n"),
        { lead: current, agents },
        current ? [] : ["wayari lead opus"],
      );
    }
    const leading = model || (current?.model ?? refuse("no-lead", "Pick Yari's model first.", "wayari lead opus"));
    const lister = model ? agents.find(({ models }) => models.includes(model))?.name : current?.agent;
    const agent = agentNamed(name ?? lister ?? DEFAULT_AGENT, settings);
    // A builder's model means nothing to another vendor.
    const kept = current?.agent === agent.name ? current : null;
    const building = builder === "cheapest" ? undefined : (builder ?? kept?.builder);
    for (const wanted of [leading, building])
      if (wanted && wanted !== kept?.model && wanted !== kept?.builder)
        await requireModel(agent, wanted, underPlan(home, workEnvironment(env, null)));
    const chosen = { agent: agent.name, model: leading, ...(building && { builder: building }) };
    writeLead(home, chosen);
    return ok("lead-set", leadSentence(chosen), { lead: chosen, agents }, ['wayari start "<goal>"']);
  },
});
