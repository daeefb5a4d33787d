/** The hours and money within which Yari may start channels on his own. */

import type { Allowance, Cap } from "../money/allowance.ts";
import type { Channel } from "../channel/channel.ts";
import { refuse } from "../refusal.ts";
import { amountIn } from "../money/spend.ts";
import { clockTime } from "../text.ts";

export interface Authority {
  since: number;
  until: number | null;
  /** For all the channels that he starts, together. */
  limit: Pick<Cap, "unit" | "amount"> | null;
}

const GIVE = "wayari yari --hours <hours> --limit <amount>";
/** Less than this buys no model call, and is most likely a rounding error. */
const LEAST_CAP = 0.005;
const MOST_STARTS = 24;

export const startedUnder = ({ since }: Authority, channels: readonly Channel[]): Channel[] =>
  channels.filter(({ byYari }) => byYari?.since === since);

/** A channel keeps its whole cap set aside until it ends, as a follow-up may still spend it. */
export function leftOf(authority: Authority, channels: readonly Channel[]): number | null {
  const { limit } = authority;
  if (!limit) return null;
  const used = startedUnder(authority, channels).map(({ shifts, ending, byYari }) => {
    const amounts = shifts.map(({ usage, closed }) => (closed ? (usage?.calls ? usage[limit.unit] : 0) : null));
    const spent = amounts.reduce<number>((sum, amount) => sum + (amount ?? 0), 0);
    const isFinal = ending && amounts.every((amount) => typeof amount === "number");
    return isFinal ? spent : Math.max(spent, byYari?.cap ?? 0);
  });
  return Math.max(
    0,
    used.reduce((left, amount) => left - amount, limit.amount),
  );
}

export function requireAuthority(authority: Authority | null, now: number): Authority {
  if (!authority)
    refuse(
      "no-authority",
      "The person has given Yari no hours and no money, so he only proposes.",
      "wayari map -",
      GIVE,
    );
  if (authority.until !== null && now >= authority.until)
    refuse("no-authority", `Yari's hours ended at ${clockTime(authority.until)}.`, "wayari map -", GIVE);
  return authority;
}

/** The clock and cap of a channel that Yari starts. With no cap asked for, it gets all that is left. */
export function allowanceUnder(
  authority: Authority,
  asked: Allowance | null,
  channels: readonly Channel[],
  now: number,
): Allowance {
  if (startedUnder(authority, channels).length >= MOST_STARTS)
    refuse("beyond-authority", `Yari has started ${MOST_STARTS} channels since the person last gave him leave.`, GIVE);
  const ends = [authority.until, asked?.until ?? null].filter((end) => end !== null);
  const until = ends.length > 0 ? Math.min(...ends) : null;
  const left = leftOf(authority, channels);
  if (!authority.limit || left === null) return { since: now, until, cap: asked?.cap ?? null };
  const { unit } = authority.limit;
  const amount = asked?.cap?.amount ?? left;
  if (left < LEAST_CAP || amount - left > LEAST_CAP / 100 || (asked?.cap && asked.cap.unit !== unit))
    refuse("beyond-authority", `Yari has only ${amountIn(unit, left)} left to give a channel.`, "wayari map -", GIVE);
  return { since: now, until, cap: { unit, amount, fromShift: 1, spentBefore: 0 } };
}

export function authoritySentence(authority: Authority | null, channels: readonly Channel[], now: number): string {
  if (!authority) return "Yari may start nothing on his own; he only proposes.";
  const { until, limit } = authority;
  if (until !== null && now >= until) return `Yari's hours ended at ${clockTime(until)}, so he only proposes.`;
  const money = limit
    ? `${amountIn(limit.unit, leftOf(authority, channels) ?? 0)} left of ${amountIn(limit.unit, limit.amount)}`
    : "no cap";
  return `Yari may start channels ${until === null ? "at any hour" : `until ${clockTime(until)}`}, with ${money}.`;
}
