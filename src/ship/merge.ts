/**
 * Carries out a person's press on merge, or one try of their grant.
 *
 * The trunk moves only to a tree that passed a gate: when it has moved since the channel was cut, the two are gated
 * together first. The pull request's head stays as it was read.
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { Channel, MergeOrder, PullRequest } from "../core/channel/channel.ts";
import { unansweredComments } from "../core/ship/follow-ups.ts";
import { grantEnded, isGranted } from "../core/ship/grants.ts";
import {
  BEHIND,
  CI_UNFINISHED,
  forgeRefusal,
  headMoved,
  MOST_UPDATES,
  QUEUED,
  REBASE_DIFFERS,
  STILL_CHECKING,
  type PullRequestView,
} from "../core/ship/merge-rules.ts";
import { channelBranch } from "../core/names.ts";
import { refuse, Refused, type Refusal } from "../core/refusal.ts";
import { needsRestack, unmergedBlocker } from "../core/ship/stacks.ts";
import { TRUNK_MOVED, type Forge } from "../forge/forge.ts";
import { forgeOf } from "../forge/registry.ts";
import { freshTrunk } from "../forge/trunk.ts";
import { requireRepository, type ChannelContext } from "../store/channel-context.ts";
import { waitForLock } from "../system/lock.ts";
import { flatten } from "./flatten.ts";
import { isOutage, mergeFailure, refuseAsUnconfirmed } from "./merge-failure.ts";
import { gateIfNew, mergeResult } from "./merge-result.ts";
import { noteIfAdopted } from "./ownership.ts";
import { noteComments, noteIfMerged } from "./poll.ts";
import { requireNothingDropped } from "./rewritten-trunk.ts";

const MOST_TRUNK_MOVES = 3;
const MOST_LOOKS = 25;
/** Between looks at CI, in `retry` timers. */
const CI_BEAT = 8;

export async function merge(context: ChannelContext, order: MergeOrder): Promise<void> {
  try {
    requireRepository(context.channel);
    if (order.awaitsChecks) await awaitChecks(context, order);
    // Each merge moves the trunk that the next is worked out against.
    using _turn = await waitForLock(context.home.repository(context.channel.repository, "merge.lock"), context.signal);
    await mergeOrRefuse(context, order);
  } catch (error) {
    context.signal.throwIfAborted();
    // A press is answered now and never tried again later, when the person may have changed their mind.
    context.record({ type: "merge-refused", refusal: mergeFailure(error, context.channel.id) });
  }
}

/** CI has just been given a new commit. Whatever it has said by the time limit is then judged as usual. */
async function awaitChecks(context: ChannelContext, order: MergeOrder): Promise<void> {
  const { channel, settings, signal } = context;
  const { id, pr, sameChange } = channel;
  const forge = forgeOf(context);
  const until = Date.now() + settings.timers.check;
  if (!pr) return;
  while (Date.now() < until) {
    const view = await forge.view(pr, channelBranch(id));
    if (!sameChange.includes(view.head) && !CI_UNFINISHED.has(forgeRefusal(channel, order, view)?.reason ?? "")) return;
    await sleep(settings.timers.retry * CI_BEAT, null, { signal });
  }
}

/** What may have changed while the merge was gated, and that no forge would refuse. */
async function lastLook(context: ChannelContext, forge: Forge, pr: PullRequest, order: MergeOrder): Promise<void> {
  const { channel, git } = context;
  const { id, step } = channel;
  const tip = await git.findCommit(`refs/heads/${channelBranch(id)}`);
  if (tip && tip !== order.head && step === "ready")
    throw new Refused(headMoved(id, order.head, tip, `wayari ship ${id}`));
  if (!order.granted) return;
  if (unansweredComments({ ...channel, comments: await noteComments(context, forge, pr) }).length > 0)
    refuse("comments", "A review has come in, so nothing merged.", `wayari review ${id}`);
  if (!isGranted(channel, Date.now())) throw new Refused(grantEnded(channel));
}

async function mergeOrRefuse(context: ChannelContext, order: MergeOrder): Promise<void> {
  const { channel, git, settings, signal } = context;
  const { id, pr, trunk } = channel;
  if (!pr) refuse("not-ready", `${id} has no pull request.`, `wayari ship ${id}`);
  const blocker = unmergedBlocker(channel);
  if (blocker)
    refuse("blocker-unmerged", `${id} stacks on ${blocker}, which must merge first.`, `wayari review ${blocker}`);
  if (needsRestack({ ...channel, head: order.head }))
    refuse("not-restacked", `${id} has not shipped since its blocker ended. Nothing merged.`, `wayari status ${id}`);
  const forge = forgeOf(context);
  await forge.requireAccess();

  const updateIfBehind = (refusal: Refusal | null, incoming: string): void => {
    if (refusal?.reason === BEHIND && mayUpdate(channel, order))
      context.record({ type: "update-due", incoming, forPress: !order.granted });
  };
  let justGated: string | null = null;
  for (let moves = 0; moves <= MOST_TRUNK_MOVES; moves += 1) {
    const view = await viewUntil(
      context,
      forge,
      pr,
      ({ state, conflicts }) => state !== "open" || conflicts !== "unknown",
    );
    if (noteIfMerged(context, view)) return;
    // No forge pins the base of a merge, so the trunk is read as late as it can be.
    const trunkCommit = await freshTrunk(git, trunk, settings.timers.network);
    const refusal = forgeRefusal(channel, order, view);
    // A conflict is worked out here too, as that names the files and can send the work back.
    if (refusal?.reason === "conflict") await mergeResult(context, order, trunkCommit);
    updateIfBehind(refusal, trunkCommit);
    if (refusal) throw new Refused(refusal);
    if (view.queue === "entered") refuseAsQueued(channel, pr);
    await requireNothingDropped(context, order.head, trunkCommit);
    const together = await mergeResult(context, order, trunkCommit);
    // A gate takes time, so everything is looked at again after one.
    if (together !== justGated && (await gateIfNew(context, order, trunkCommit, together))) {
      justGated = together;
      continue;
    }
    if ((justGated || order.awaitsChecks) && (await noteIfAdopted(context))) return;
    await lastLook(context, forge, pr, order);
    signal.throwIfAborted();
    const queue = view.queue === "required";
    const clearance = { head: order.head, trunkCommit, result: together, queue };
    // A call that failed may still have gone through, so the forge's own account decides.
    const failure = await forge.merge(pr, clearance).then(
      () => null,
      (error: unknown) => error,
    );
    const isSettled = ({ state }: PullRequestView): boolean => failure !== null || queue || state !== "open";
    const after = await viewUntil(context, forge, pr, isSettled).catch((error: unknown) => {
      if (failure instanceof Refused) throw failure;
      return refuseAsUnconfirmed(error);
    });
    if (noteIfMerged(context, after)) return;
    if (after.queue === "entered") refuseAsQueued(channel, pr);
    const answer = failure instanceof Refused ? failure.refusal : null;
    if (answer?.reason === TRUNK_MOVED || (answer?.reason === STILL_CHECKING && moves < MOST_TRUNK_MOVES)) continue;
    if (after.head !== order.head) throw new Refused(headMoved(id, order.head, after.head, `wayari ship ${id}`));
    // Gitea says that a branch is behind only when it is asked to merge it.
    updateIfBehind(answer, trunkCommit);
    if (answer?.reason === REBASE_DIFFERS) {
      if (order.flatten) await flatten(context, clearance);
      throw new Refused({ ...answer, next: [`wayari merge ${id} --flatten`] });
    }
    // A call that timed out may still be at work there.
    if (isOutage(failure)) refuseAsUnconfirmed(failure);
    if (failure) throw failure;
    refuse("not-merged", `The forge took the request, and does not report ${pr.url} as merged.`, `wayari merge ${id}`);
  }
  refuse(TRUNK_MOVED, `${trunk.branch} kept moving while the merge was gated. Nothing merged.`, `wayari merge ${id}`);
}

/** Under a grant the new commit needs a review of its own, so updates are few and take an armed channel. */
const mayUpdate = ({ grant, staffing }: Channel, { granted }: MergeOrder): boolean =>
  !granted || (staffing !== null && (grant?.updates ?? 0) < MOST_UPDATES);

function refuseAsQueued({ id, trunk }: Channel, { url }: PullRequest): never {
  refuse(
    QUEUED,
    `${url} is in the merge queue of ${trunk.branch}, and merges when its turn comes.`,
    `wayari status ${id}`,
  );
}

async function viewUntil(
  { channel, settings, signal }: ChannelContext,
  forge: Forge,
  pr: PullRequest,
  isSettled: (view: PullRequestView) => boolean,
): Promise<PullRequestView> {
  const until = Date.now() + settings.timers.network / 4;
  for (let looks = 1; ; looks += 1) {
    const view = await forge.view(pr, channelBranch(channel.id));
    if (isSettled(view) || looks === MOST_LOOKS || Date.now() >= until) return view;
    await sleep(settings.timers.retry * looks, null, { signal });
  }
}
