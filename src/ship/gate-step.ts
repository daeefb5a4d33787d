/** Gates a commit for a channel, and records what the gate found. */

import { dirtIn, discard, noteLeftovers, strayIgnored } from "../checkout/unsaved.ts";
import { workshopOf, type Workshop } from "../checkout/workshop.ts";
import { approvedFingerprints, isTaken, throwAwayCheckout, type GateRun } from "../core/channel/channel.ts";
import { checksToKeep } from "../core/channel/trunk-gate.ts";
import { channelBranch } from "../core/names.ts";
import { takesNoShortcuts } from "../core/channel/pipeline.ts";
import type { GateResult } from "../core/checks/verdict.ts";
import { awaitGateJob, startedOrder } from "../gate/job.ts";
import { learnFrom } from "../knowledge/learn.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { proofByFollower } from "./follower-proof.ts";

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
    full: channel.fullGate || takesNoShortcuts(channel.stage),
    timers: settings.timers,
  });
}

async function recordRun(
  context: ChannelContext,
  { redactor }: Workshop,
  attempt: Attempt,
  result: GateResult,
): Promise<GateRun> {
  const run: GateRun = { ...attempt, ...result, checks: await redactor.maskAll(checksToKeep(result)) };
  // What is learned only helps later shifts, so a failure to learn it must not cost this gate its result.
  await learnFrom(context, redactor, run).catch(() => undefined);
  context.record({ type: "gated", run });
  return run;
}

/**
 * The result from a crew's channel checkout, which saves an install, or null when it holds more than `head` and its set-up.
 * A person's checkout is never used: what they have installed or ignored there could pass a commit that fails elsewhere.
 */
async function gateInPlace(context: ChannelContext, workshop: Workshop, attempt: Attempt): Promise<GateResult | null> {
  const { channel, home } = context;
  if (isTaken(channel)) return null;
  const checkout = await workshop.checkouts.ensure(channel.checkout, channelBranch(channel.id), attempt.head);
  const isAtHead = async (): Promise<boolean> => (await checkout.commitOf("HEAD")) === attempt.head;
  if (!startedOrder(home.gate(channel.id, attempt.number, attempt.head, "in-place"))) {
    const [{ unsaved, leftovers }, stray] = await Promise.all([dirtIn(checkout), strayIgnored(checkout)]);
    const holdsMore = unsaved.length > 0 || stray.length > 0 || leftovers.some(({ by }) => by === "gate");
    if (holdsMore || !(await isAtHead())) return null;
    await workshop.checkouts.setUp(channel.checkout);
  }
  try {
    const result = await runJob(context, workshop, attempt, "in-place");
    return (await isAtHead()) ? result : null;
  } finally {
    noteLeftovers(channel.checkout, "gate", (await dirtIn(checkout)).unsaved);
    // The output of this build must not stand in for a source that the next commit deletes.
    // What cannot be removed sends the next gate to a fresh checkout.
    await discard(checkout, await strayIgnored(checkout)).catch(() => undefined);
  }
}

export async function gateChannel(context: ChannelContext, number: number, head: string): Promise<void> {
  const proved = await proofByFollower(context, number, head);
  if (proved) return context.record({ type: "gated", run: proved });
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
