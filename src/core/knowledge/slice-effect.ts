/** Whether the slice helps: shifts that were given it, against those that a draw withheld it from. */

import type { Channel, Shift } from "../channel/channel.ts";
import { isGreen } from "../checks/verdict.ts";

export const WITHHELD_SHARE = 1 / 5;
/** Under this many shifts in a group, an interval is too wide to be worth reading. */
const FEWEST = 10;
const Z_95 = 1.96;

export interface Estimate {
  count: number;
  value: number;
  /** A 95% interval. */
  low: number;
  high: number;
}

/** Wilson's interval, which stays honest near 0 and 1. */
export function rateOf(outcomes: readonly boolean[]): Estimate | null {
  const count = outcomes.length;
  if (count === 0) return null;
  const value = outcomes.filter(Boolean).length / count;
  const spread = Z_95 ** 2 / count;
  const centre = (value + spread / 2) / (1 + spread);
  const margin = (Z_95 * Math.sqrt((value * (1 - value) + spread / 4) / count)) / (1 + spread);
  return { count, value, low: Math.max(0, centre - margin), high: Math.min(1, centre + margin) };
}

/** Student's t at 97.5%, for the degrees of freedom where the series below is too coarse. */
const SMALL_T = [12.706, 4.303, 3.182, 2.776];

export function meanOf(values: readonly number[]): Estimate | null {
  const count = values.length;
  if (count < 2) return null;
  const value = values.reduce((sum, each) => sum + each, 0) / count;
  const freedom = count - 1;
  const variance = values.reduce((sum, each) => sum + (each - value) ** 2, 0) / freedom;
  const t = SMALL_T[freedom - 1] ?? Z_95 + 2.372 / freedom + 2.823 / freedom ** 2 + 2.556 / freedom ** 3;
  const margin = t * Math.sqrt(variance / count);
  return { count, value, low: Math.max(0, value - margin), high: value + margin };
}

export interface Comparison {
  measure: "first-gate pass rate" | "tokens" | "milliseconds";
  given: Estimate | null;
  withheld: Estimate | null;
  /** Of the group that was given the slice. It differs only when the intervals do not overlap. */
  verdict: "too little to tell" | "no clear difference" | "higher" | "lower";
}

function compared(measure: Comparison["measure"], given: Estimate | null, withheld: Estimate | null): Comparison {
  if (!given || !withheld || Math.min(given.count, withheld.count) < FEWEST)
    return { measure, given, withheld, verdict: "too little to tell" };
  const verdict = given.low > withheld.high ? "higher" : given.high < withheld.low ? "lower" : "no clear difference";
  return { measure, given, withheld, verdict };
}

export interface Sample {
  slice: NonNullable<Shift["slice"]>;
  /** Null when no gate judged it. */
  passed: boolean | null;
  tokens: number | null;
  ms: number;
}

export const samplesOf = ({ shifts, gates }: Channel): Sample[] =>
  shifts.flatMap(({ slice, outcome, usage, startedAt, endedAt }) => {
    if (!slice || endedAt === null || outcome?.kind === "stopped" || outcome?.kind === "lost") return [];
    // A shift that stalled failed to pass as surely as one that went red, so leaving it out would flatter its group.
    const gate = outcome?.kind === "done" ? gates.find(({ at = 0 }) => at >= endedAt) : null;
    const passed = gate === undefined || outcome?.kind === "no-change" ? null : gate !== null && isGreen(gate);
    return [{ slice, passed, tokens: usage && usage.inputTokens + usage.outputTokens, ms: endedAt - startedAt }];
  });

export function sliceEffect(samples: readonly Sample[]): Comparison[] {
  const both = (measure: Comparison["measure"], estimate: (group: Sample[]) => Estimate | null): Comparison =>
    compared(
      measure,
      estimate(samples.filter(({ slice }) => slice === "given")),
      estimate(samples.filter(({ slice }) => slice === "withheld")),
    );
  return [
    both("first-gate pass rate", (group) => rateOf(group.flatMap(({ passed }) => passed ?? []))),
    both("tokens", (group) => meanOf(group.flatMap(({ tokens }) => tokens ?? []))),
    both("milliseconds", (group) => meanOf(group.map(({ ms }) => ms))),
  ];
}
