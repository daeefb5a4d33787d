import type { Channel, Staffing } from "../channel/channel.ts";

/** Picks a builder's model: the vendor's cheapest first, and the lead's once an attempt has been spent. */
export function routeBuilder(
  staffing: Staffing,
  attempts: Pick<Channel["attempts"], "reds" | "stalls">,
  isFollowUp = false,
): { model: string; routing: string } {
  if (staffing.pinned) return { model: staffing.pinned, routing: "pinned with --model" };
  if (isFollowUp) return { model: staffing.lead, routing: "the lead's model, for a follow-up" };
  const spent = attempts.reds + attempts.stalls;
  if (staffing.builder && spent === 0)
    return { model: staffing.builder, routing: "set with lead --builder, for a first attempt" };
  if (!staffing.cheapest && !staffing.builder)
    return { model: staffing.lead, routing: "the lead's model, as the agent lists no other" };
  return spent === 0 && staffing.cheapest
    ? { model: staffing.cheapest, routing: "the vendor's cheapest model, for a first attempt" }
    : { model: staffing.lead, routing: `the lead's model, for attempt ${spent + 1}` };
}
