/** What work cost, in the unit that the person's plan makes real. What is unknown is never counted as zero. */

import type { Channel, Shift } from "../channel/channel.ts";
import { routeBuilder } from "../crew/routing.ts";
import { count, grouped } from "../text.ts";

export const PLAN_NAMES = ["api", "free", "go", "plus", "pro", "max5", "max20", "team", "business", "enterprise"];

export interface Plan {
  name: string;
  /** The percentage of the week's quota at which every shift pauses. */
  ceiling: number | null;
}

/** A `share` is a percentage of the week's quota. */
export type Unit = "dollars" | "share";

export const isSubscription = (plan: Plan | null): boolean => plan !== null && plan.name !== "api";

export const unitOf = (plan: Plan | null): Unit | null => plan && (isSubscription(plan) ? "share" : "dollars");

export function amountIn(unit: Unit, amount: number): string {
  if (unit === "share") return `${Number(amount.toFixed(1))}% of the week's quota`;
  return `$${amount > 0 && amount < 0.01 ? Number(amount.toPrecision(2)) : amount.toFixed(2)}`;
}

export interface Cost {
  /** Null with no plan, when only tokens are shown. */
  unit: Unit | null;
  /** The sum of what is known. Null when nothing is. */
  amount: number | null;
  estimate: boolean;
  shifts: number;
  /** The shifts that `amount` leaves out. */
  unknownShifts: number;
  tokens: { input: number; output: number } | null;
}

export function costOf(all: readonly Pick<Shift, "usage" | "launchedAt">[], plan: Plan | null): Cost {
  const unit = unitOf(plan);
  const shifts = all.filter(({ launchedAt, usage }) => launchedAt !== null || usage);
  const usages = shifts.flatMap(({ usage }) => usage ?? []);
  const known = usages.flatMap((usage) => (unit ? (usage[unit] ?? []) : 0));
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  const tokens = (key: "inputTokens" | "outputTokens"): number => sum(usages.map((usage) => usage[key]));
  return {
    unit,
    amount: unit && (known.length > 0 || shifts.length === 0) ? sum(known) : null,
    estimate: unit === "share",
    shifts: shifts.length,
    unknownShifts: shifts.length - known.length,
    tokens: usages.length > 0 ? { input: tokens("inputTokens"), output: tokens("outputTokens") } : null,
  };
}

export function totalOf(costs: readonly Cost[], plan: Plan | null): Cost {
  const sum = (of: (cost: Cost) => number | null | undefined): number =>
    costs.reduce((total, cost) => total + (of(cost) ?? 0), 0);
  const none = costOf([], plan);
  const [shifts, unknownShifts] = [sum((cost) => cost.shifts), sum((cost) => cost.unknownShifts)];
  return {
    ...none,
    amount: none.unit && (shifts === 0 || unknownShifts < shifts) ? sum(({ amount }) => amount) : null,
    shifts,
    unknownShifts,
    tokens: costs.some(({ tokens }) => tokens)
      ? { input: sum(({ tokens }) => tokens?.input), output: sum(({ tokens }) => tokens?.output) }
      : null,
  };
}

const ESTIMATE = " (an estimate)";

export function costPhrase({ unit, amount, estimate, shifts, unknownShifts, tokens }: Cost): string {
  if (shifts === 0) return "nothing";
  const inTokens = tokens && `${grouped(tokens.input)} tokens in, ${grouped(tokens.output)} out`;
  if (unit && amount === null) return inTokens ? `unknown, for ${inTokens}` : "unknown";
  const known = unit && amount !== null ? `${amountIn(unit, amount)}${estimate ? ESTIMATE : ""}` : inTokens;
  if (!known) return "unknown";
  return unknownShifts > 0 ? `${known}, and an unknown amount in ${count(unknownShifts, "shift")}` : known;
}

const FORECAST_FROM = 5;

export interface Forecast {
  channels: number;
  unit: Unit | "tokens";
  least: number;
  median: number;
  most: number;
}

/** Channels are alike with the same repository, pipeline and size of crew, and the same agent and model building first. */
const likenessOf = (
  { repository, pipeline, crew }: Pick<Channel, "repository" | "pipeline" | "crew">,
  builder?: Pick<Shift, "agent" | "model"> | null,
): string => [repository.commonDir, pipeline, crew.length, builder?.agent, builder?.model].join(" ");

/** What `cost` and a forecast need of a channel. */
export interface Spend extends Pick<Channel, "id" | "openedAt"> {
  cost: Cost;
  /** Null until it has shipped. */
  likeness: string | null;
}

export function spendOf(channel: Channel, plan: Plan | null): Spend {
  const { id, openedAt, shifts, readyHead } = channel;
  const builder = shifts.find(({ seat }) => seat === "builder");
  return { id, openedAt, cost: costOf(shifts, plan), likeness: readyHead && likenessOf(channel, builder) };
}

/** From the last five channels like this one that shipped. */
export function forecastFor(
  channel: Pick<Channel, "id" | "repository" | "pipeline" | "crew" | "staffing">,
  history: readonly Spend[],
  plan: Plan | null,
): Forecast | null {
  const { staffing } = channel;
  const own = likenessOf(channel, staffing && { ...staffing, ...routeBuilder(staffing, { reds: 0, stalls: 0 }) });
  const amounts = history
    .filter(({ id, likeness }) => id !== channel.id && likeness === own)
    .toSorted((a, b) => a.openedAt - b.openedAt)
    .map(({ cost }) => cost)
    .flatMap(({ unknownShifts, amount, tokens }) =>
      unknownShifts > 0 || !tokens ? [] : (amount ?? tokens.input + tokens.output),
    )
    .slice(-FORECAST_FROM)
    .toSorted((a, b) => a - b);
  const at = (index: number): number => amounts[Math.floor(index)] ?? 0;
  const { length } = amounts;
  if (length === 0) return null;
  const median = (at((length - 1) / 2) + at(length / 2)) / 2;
  return { channels: length, unit: unitOf(plan) ?? "tokens", least: at(0), median, most: at(length - 1) };
}

export function forecastSentence(forecast: Forecast | null): string {
  if (!forecast) return "Forecast: nothing to learn from yet, as no channel like it has a known cost here.";
  const { channels, unit, least, median, most } = forecast;
  const amount = (value: number): string =>
    unit === "tokens" ? count(Math.round(value), "token") : amountIn(unit, value);
  const range = least === most ? "" : `, which ran from ${amount(least)} to ${amount(most)}`;
  const from = channels === 1 ? "channel" : `${channels} channels`;
  return `Forecast: about ${amount(median)}${unit === "share" ? ESTIMATE : ""}, from the last ${from} like it${range}.`;
}
