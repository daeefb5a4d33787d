import type { Channel, Staffing } from "./channel.ts";

/** Picks a builder's model: the vendor's cheapest first, and the lead's once an attempt has been spent. */
export function routeBuilder(
  staffing: Staffing,
  attempts: Pick<Channel["attempts"], "reds" | "stalls">,
): { model: string; routing: string } {
  if (staffing.pinned) return { model: staffing.pinned, routing: "pinned with --model" };
  if (!staffing.cheapest) return { model: staffing.lead, routing: "the lead's model, as the agent lists no other" };
  const spent = attempts.reds + attempts.stalls;
  return spent === 0
    ? { model: staffing.cheapest, routing: "the vendor's cheapest model, for a first attempt" }
    : { model: staffing.lead, routing: `the lead's model, for attempt ${spent + 1}` };
}
