import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { didYouMean } from "../core/nearest.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { isSubscription, PLAN_NAMES, type Plan } from "../core/money/spend.ts";
import { listed } from "../core/text.ts";
import { planFile, readPlan } from "../store/plan.ts";
import { writeJson } from "../system/write.ts";
import { defineVerb, described, optionalText } from "./verb.ts";

export function planSentence(plan: Plan | null): string {
  if (!plan)
    return `No plan is set, so cost shows as tokens and no cap can be given. The plans are ${listed(PLAN_NAMES)}.`;
  if (!isSubscription(plan)) return "Your agents are paid on api. Cost shows in dollars, at list price.";
  const ceiling = plan.ceiling === null ? "" : ` Every shift pauses once ${plan.ceiling}% of it is used.`;
  return `Your agents are paid on ${plan.name}. Cost shows as an estimated share of the week's quota.${ceiling}`;
}

function readCeiling(given: string | number): number | null {
  const text = String(given).trim();
  if (text === "none") return null;
  // A bare 0.8 could be 80% or 0.8%.
  const ceiling = Number(/^\d*\.?\d+(?= ?%$)|^[1-9]\d+$/.exec(text)?.[0]);
  if (ceiling > 0 && ceiling <= 100) return ceiling;
  return wrongCall(
    "usage",
    `--ceiling takes a percentage above 0% and up to 100%, or none; not "${given}".`,
    "wayari plan --ceiling 80%",
  );
}

export const plan = defineVerb({
  runsIn: "caller",
  input: {
    name: optionalText(`One of ${listed(PLAN_NAMES)}. Leave it out to see the one that is set.`),
    ceiling: described(
      z.optional(z.union([z.string(), z.number()])),
      "Pause every shift once this much of the week's quota is used, such as 80%. none lifts it.",
    ),
  },
  positionals: ["name"],
  run({ name: typed, ceiling }, { home }) {
    const current = readPlan(home);
    if (typed === undefined && ceiling === undefined)
      return ok(
        "plan",
        planSentence(current),
        { plan: current, plans: PLAN_NAMES },
        current ? [] : ["wayari plan <your plan>"],
      );
    const name =
      typed?.toLowerCase() ??
      current?.name ??
      refuse(
        "no-plan",
        "A ceiling is a share of a plan's quota, and no plan is set.",
        "wayari plan <your plan> --ceiling 80%",
      );
    if (!PLAN_NAMES.includes(name)) {
      const hint = didYouMean(name, PLAN_NAMES) || ` The plans are ${listed(PLAN_NAMES)}.`;
      wrongCall("unknown-plan", `No plan is named "${typed}".${hint}`, "wayari plan");
    }
    const kept = name === "api" ? null : (current?.ceiling ?? null);
    const chosen: Plan = { name, ceiling: ceiling === undefined ? kept : readCeiling(ceiling) };
    if (name === "api" && chosen.ceiling !== null)
      refuse(
        "wrong-unit",
        "On api there is no quota to put a ceiling on. Cap a channel's dollars with --limit.",
        "wayari arm --help",
      );
    writeJson(planFile(home.create()), chosen);
    return ok("plan-set", planSentence(chosen), { plan: chosen, plans: PLAN_NAMES });
  },
});
