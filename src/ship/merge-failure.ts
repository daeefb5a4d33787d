/** Names what stopped a merge that no rule refused. */

import { envelopeOfError } from "../core/envelope.ts";
import { messageOf, Postponed, refuse, Refused, type Refusal } from "../core/refusal.ts";
import { UNCONFIRMED } from "../core/ship/merge-rules.ts";
import { ForgeError } from "../forge/rest.ts";

/** These name a mend on this machine, after which the merge is still to be made. */
const MENDED_BY_HAND = new Set(["cannot-sign", "checkout-in-the-way", "setup-failed"]);

const asSentence = (error: unknown): string => `${messageOf(error).replace(/[.\s]+$/, "")}.`;

/** The forge said neither yes nor no. */
export const isOutage = (error: unknown): boolean =>
  error instanceof ForgeError && (error.status === null || error.status === 408 || error.status >= 500);

export function refuseAsUnconfirmed(error: unknown): never {
  const cause = `${asSentence(error)} The merge was asked for, and may have gone through.`;
  refuse(UNCONFIRMED, `${cause} Run the same merge again to find out: it never merges twice.`);
}

export function mergeFailure(error: unknown, id: string): Refusal {
  const again = `wayari merge ${id}`;
  const no = (reason: string, advice: string): Refusal => ({
    reason,
    message: `${asSentence(error)} Nothing merged. ${advice}`,
    next: [again],
  });
  if (error instanceof Postponed) return no("rate-limited", "Run the same merge again then.");
  if (isOutage(error)) return no("remote-unreachable", "Run the same merge again once it answers.");
  if (error instanceof ForgeError) return no("merge-blocked", "Run the same merge again once that is settled.");
  const { reason, message, next } = envelopeOfError(error);
  const isWholeAdvice = error instanceof Refused && next.length > 0 && !MENDED_BY_HAND.has(reason);
  return { reason, message, next: isWholeAdvice ? next : [...next, again] };
}
