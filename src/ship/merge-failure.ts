/** Names what stopped a merge that no rule refused. */

import { envelopeOfError } from "../core/envelope.ts";
import { messageOf, Postponed, Refused, type Refusal } from "../core/refusal.ts";
import { ForgeError } from "../forge/rest.ts";

export const asSentence = (error: unknown): string => `${messageOf(error).replace(/[.\s]+$/, "")}.`;

export function mergeFailure(error: unknown, id: string): Refusal {
  const again = `wayari merge ${id}`;
  const no = (reason: string, advice: string): Refusal => ({
    reason,
    message: `${asSentence(error)} Nothing merged. ${advice}`,
    next: [again],
  });
  if (error instanceof Postponed) return no("rate-limited", "Run the same merge again then.");
  if (error instanceof ForgeError)
    return error.status && error.status < 500 && error.status !== 408
      ? no("merge-blocked", "Run the same merge again once that is settled.")
      : no("remote-unreachable", "Run the same merge again once it answers.");
  const { reason, message, next } = envelopeOfError(error);
  return { reason, message, next: error instanceof Refused && next.length > 0 ? next : [...next, again] };
}
