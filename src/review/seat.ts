/** Seats a reviewer or the Critic at a gated commit. Who reviews, and by what rules, is the trunk's to say. */

import { agentNamed } from "../agents/registry.ts";
import { blocks } from "../core/markdown.ts";
import { messageOf } from "../core/refusal.ts";
import { reviewCut, reviewStaffing, SEAT_TITLES, type ReviewSeat } from "../core/ship/review.ts";
import { headline } from "../core/text.ts";
import { workshopOf } from "../checkout/workshop.ts";
import { beginReading, removeReading } from "../shift/reading.ts";
import { trunkOf, type ChannelContext } from "../store/channel-context.ts";
import { requireProgram } from "../system/programs.ts";
import { callsForCritic, criticsBrief } from "./critic.ts";
import { material, reviewTask } from "./task.ts";

/** Whatever keeps either from sitting is recorded, and the ship goes on. */
export async function beginReview(context: ChannelContext, head: string, seat: ReviewSeat): Promise<void> {
  try {
    if (seat === "reviewer" && !context.channel.criticCalls.includes(head) && (await callsForCritic(context, head)))
      context.record({ type: "critic-called", head });
    await takeSeat(context, head, seat);
  } catch (error) {
    // No shift began, so none will close and remove it.
    await removeReading({ ...context, signal: new AbortController().signal }, `${context.channel.checkout}.${seat}`);
    context.signal.throwIfAborted();
    const cause = await (await workshopOf(context)).redactor.mask(messageOf(error));
    context.record(reviewCut(seat, `${SEAT_TITLES[seat]} could not start: ${headline(cause, 300)}`));
  }
}

async function takeSeat(context: ChannelContext, head: string, seat: ReviewSeat): Promise<void> {
  const { channel, settings, env } = context;
  const staffing = reviewStaffing(channel);
  if (!staffing) throw new Error("The channel is not armed.");
  const trunk = await trunkOf(context);
  const { agent = staffing.agent, model } = trunk.config.reviewer ?? {};
  if (agent !== staffing.agent) {
    if (!model) throw new Error(`The trunk names the agent ${agent} under "reviewer", and no model.`);
    const other = agentNamed(agent, settings);
    if (channel.allowance?.cap && !other.hooks)
      throw new Error(`${agent} reports no spend, and the channel has a cap.`);
    await other.requireReady(env);
  }
  requireProgram("tmux", env);
  await beginReading(context, {
    seat,
    member: seat,
    commit: head,
    agent,
    model: model ?? staffing.lead,
    routing: model ? "named under reviewer on the trunk" : "the lead's model, which reviews",
    ...(seat === "critic"
      ? { task: blocks(await criticsBrief(context, head), ...(await material(context, head, seat))) }
      : { task: await reviewTask(context, head, trunk), setUp: true }),
  });
}
