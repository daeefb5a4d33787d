/** Gates a commit for a channel, and records what the gate found. */

import { dirtIn, noteLeftovers } from "../checkout/unsaved.ts";
import { workshopOf, type Workshop } from "../checkout/workshop.ts";
import { approvedFingerprints, isTaken, type GateRun } from "../core/channel.ts";
import { channelBranch } from "../core/names.ts";
import type { GateResult } from "../core/verdict.ts";
import { awaitGateJob, startedOrder } from "../gate/job.ts";
import type { ChannelContext } from "../store/channel-context.ts";

export const throwAwayCheckout = ({ checkout }: { checkout: string }): string => `${checkout}.gate`;

type Attempt = Omit<GateRun, keyof GateResult>;

function runJob(
  context: ChannelContext,
  { trunk }: Workshop,
  { number, head }: Attempt,
  where: "in-place" | "throw-away",
): Promise<GateResult> {
  const { channel, home, settings } = context;
  return awaitGateJob(context, home.gate(channel.id, number, head, where), {
    repository: channel.repository,
    dir: where === "in-place" ? channel.checkout : throwAwayCheckout(channel),
    throwAwayAt: where === "in-place" ? null : head,
    trunkCommit: trunk.commit,
    pinnedChecks: channel.pinnedChecks,
    approved: approvedFingerprints(channel),
    full: channel.fullGate,
    timers: settings.timers,
  });
}

async function recordRun(
  context: ChannelContext,
  { redactor }: Workshop,
  attempt: Attempt,
  result: GateResult,
): Promise<GateRun> {
  // What a passing check printed stays in its log.
  const checks = result.checks.map((check) => (check.verdict === "pass" ? { ...check, output: "" } : check));
  const run: GateRun = { ...attempt, ...result, checks: await redactor.maskAll(checks) };
  context.record({ type: "gated", run });
  return run;
}

/** The result from the channel's own checkout, or null when that checkout did not hold exactly `head` throughout. */
async function gateInPlace(context: ChannelContext, workshop: Workshop, attempt: Attempt): Promise<GateResult | null> {
  const { channel, home } = context;
  const checkout = await workshop.checkouts.ensure(channel.checkout, channelBranch(channel.id), attempt.head);
  const isAtHead = async (): Promise<boolean> => (await checkout.commitOf("HEAD")) === attempt.head;
  if (!startedOrder(home.gate(channel.id, attempt.number, attempt.head, "in-place"))) {
    const { unsaved, leftovers } = await dirtIn(checkout);
    if (unsaved.length > 0 || leftovers.some(({ by }) => by === "gate") || !(await isAtHead())) return null;
    await workshop.checkouts.setUp(channel.checkout);
  }
  const noteWhatItLeft = async (): Promise<boolean> => {
    const { unsaved } = await dirtIn(checkout);
    // A tracked file that changed in a person's checkout may be their edit, so it is never taken for a leftover.
    noteLeftovers(channel.checkout, "gate", isTaken(channel) ? unsaved.filter(({ tracked }) => !tracked) : unsaved);
    return isTaken(channel) && unsaved.some(({ tracked }) => tracked);
  };
  const result = await runJob(context, workshop, attempt, "in-place").catch(async (error: unknown) => {
    await noteWhatItLeft();
    throw error;
  });
  return (await noteWhatItLeft()) || !(await isAtHead()) ? null : result;
}

export async function gateChannel(context: ChannelContext, number: number, head: string): Promise<void> {
  const workshop = await workshopOf(context);
  const attempt: Attempt = { number, head, stage: context.channel.stage };
  const result =
    (await gateInPlace(context, workshop, attempt)) ?? (await runJob(context, workshop, attempt, "throw-away"));
  await recordRun(context, workshop, attempt, result);
}

/** Gates the trunk and the channel together. */
export async function gateMergeResult(context: ChannelContext, number: number, commit: string): Promise<GateRun> {
  const workshop = await workshopOf(context);
  const attempt: Attempt = { number, head: commit, stage: "merge" };
  return recordRun(context, workshop, attempt, await runJob(context, workshop, attempt, "throw-away"));
}
