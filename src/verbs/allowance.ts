/** The clock and the cap that a person gives to `start`, `do`, `arm` and `adopt`. */

import { meteringOf } from "../agents/meterings.ts";
import { agentNamed } from "../agents/registry.ts";
import { allowancePhrase, type Allowance, type Cap } from "../core/money/allowance.ts";
import type { Channel, Opening, Staffing } from "../core/channel/channel.ts";
import { API_KEYS } from "../core/environment.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { forecastFor, forecastSentence, isSubscription, unitOf } from "../core/money/spend.ts";
import { listed, unique } from "../core/text.ts";
import { withLiveUsage } from "../shift/meters.ts";
import { readPlan } from "../store/plan.ts";
import { readSettings } from "../store/settings.ts";
import { spendHistory } from "../store/spends.ts";
import type { AllowanceInput } from "./opening-fields.ts";
import type { Call } from "./verb.ts";

function readLimit(limit: string | number): Pick<Cap, "unit" | "amount"> {
  const [, dollars, share] = /^(?:\$? ?(\d*\.?\d+)|(\d*\.?\d+) ?%)$/.exec(String(limit).trim()) ?? [];
  const amount = Number(dollars ?? share);
  if (amount > 0 && (dollars || amount <= 100)) return { unit: dollars ? "dollars" : "share", amount };
  return wrongCall(
    "usage",
    `--limit takes dollars above zero, such as 20, or up to 100% of the week's quota, such as 15%; not "${limit}".`,
    "wayari arm --help",
  );
}

/** Refuses a cap that could not be kept. */
async function requireMetered({ home }: Call, { unit }: Pick<Cap, "unit">, staffing: Staffing): Promise<void> {
  const plan = readPlan(home);
  const agent = agentNamed(staffing.agent, readSettings(home));
  const metering = meteringOf(agent.name, agent.hooks !== null);
  const useClock = "Give a clock with --hours instead.";
  if (!plan)
    refuse(
      "no-plan",
      "A cap needs a plan, as that says whether spend is dollars or a share of a quota.",
      "wayari plan <your plan>",
      "wayari plan",
    );
  if (unit !== unitOf(plan)) {
    const cause =
      unit === "dollars"
        ? `On ${plan.name} nobody is charged dollars. Cap a share of the week's quota, as in --limit 15%.`
        : "On api there is no quota. Cap dollars, as in --limit 20.";
    refuse("wrong-unit", cause, "wayari plan");
  }
  if (!metering)
    refuse(
      "spend-unknown",
      `${agent.name} reports no spend, so no cap on it could be kept. ${useClock}`,
      "wayari arm --help",
    );
  const { pinned, builder, cheapest, lead } = staffing;
  for (const model of unit === "dollars" ? unique([pinned ?? builder ?? cheapest ?? lead, lead]) : [])
    if (!(await metering.hasPrice(model)))
      refuse(
        "price-unknown",
        `The price of ${model} is unknown, so no dollar cap could be kept. ${useClock}`,
        "wayari lead",
      );
}

/** Null when the person gave neither a clock nor a cap. `channel` is the one being armed, if it exists yet. */
export async function chooseAllowance(
  call: Call,
  { hours, minutes, limit }: AllowanceInput,
  staffing: Staffing,
  channel?: Channel,
): Promise<Allowance | null> {
  const ms = Math.ceil((hours ?? 0) * 3_600_000 + (minutes ?? 0) * 60_000);
  let cap: Cap | null = null;
  if (limit !== undefined) {
    const { unit, amount } = readLimit(limit);
    await requireMetered(call, { unit }, staffing);
    const shifts = channel ? ((await withLiveUsage(call.home, [channel]))[0]?.shifts ?? []) : [];
    const fromShift = shifts.find(({ closed }) => !closed)?.number ?? shifts.length + 1;
    const spentBefore = shifts.slice(fromShift - 1).reduce((sum, { usage }) => sum + (usage?.[unit] ?? 0), 0);
    cap = { unit, amount, fromShift, spentBefore };
  }
  const since = Date.now();
  return ms > 0 || cap ? { since, until: ms > 0 ? since + ms : null, cap } : null;
}

/** Names the API keys that a subscription keeps from agents, and never their values. */
export function withheldKeys({ home, env }: Call): string | null {
  const plan = readPlan(home);
  const names = isSubscription(plan) ? Object.keys(env).filter((name) => API_KEYS.test(name)) : [];
  return names.length > 0
    ? `Agents do not get ${listed(names)}: your plan is ${plan?.name}, and a key would be billed apart from it.`
    : null;
}

/** Null for a channel that only reads, as no two of those are alike. */
export function forecastLine({ home }: Call, channel: Opening & Pick<Channel, "staffing">): string | null {
  const plan = readPlan(home);
  return channel.kind ? null : forecastSentence(forecastFor(channel, spendHistory(home, plan), plan));
}

/** What a person is told whenever a crew may begin to spend. */
export function armingLines(call: Call, channel: Channel, forecast = forecastLine(call, channel)): string[] {
  return [`It runs ${allowancePhrase(channel.allowance)}.`, forecast, withheldKeys(call)].filter(
    (line) => line !== null,
  );
}
