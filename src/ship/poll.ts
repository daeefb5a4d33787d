/** Learns what happened to a pull request on the forge: a merge, a closing, red CI, a conflict, a review. */

import { isDeepStrictEqual } from "node:util";
import { workshopOf } from "../checkout/workshop.ts";
import type { PullRequest } from "../core/channel/channel.ts";
import type { Comment, RedCheck, Trouble } from "../core/ship/follow-ups.ts";
import type { PullRequestView } from "../core/ship/merge-rules.ts";
import { channelBranch } from "../core/names.ts";
import { unmergedBlocker } from "../core/ship/stacks.ts";
import { short } from "../core/text.ts";
import type { Forge, Urgency } from "../forge/forge.ts";
import { forgeOf } from "../forge/registry.ts";
import { freshTrunk } from "../forge/trunk.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { readChannel } from "../store/channels.ts";
import { mergeTrees } from "../system/git-commits.ts";
import { noteIfAdopted } from "./ownership.ts";

/** How many polls a job that was run again may go on showing its first result. */
const RERUN_PATIENCE = 3;

/** By channel, the last pulse that was looked into. While it stays the same, a poll asks the forge nothing more. */
const lookedInto = new Map<string, { state?: string; checks?: string; talk?: string }>();

/** The one way that a channel becomes merged: the forge says that it went into the trunk. */
export function noteIfMerged({ channel, record }: ChannelContext, view: PullRequestView): boolean {
  const { state, base, head, mergeCommit } = view;
  if (state !== "merged" || base !== channel.trunk.branch) return false;
  lookedInto.delete(channel.id);
  record({ type: "merged", head, commit: mergeCommit ?? head });
  return true;
}

/** Asks now, where a poll may answer from a pulse that is minutes old. */
export async function lookForMerge(context: ChannelContext): Promise<void> {
  const { id, pr } = context.channel;
  if (pr) noteIfMerged(context, await forgeOf(context).view(pr, channelBranch(id)));
}

export async function pollPullRequest(context: ChannelContext): Promise<void> {
  const { channel, settings } = context;
  const { id, pr, step, notices } = channel;
  if (!pr) return;
  const forge = forgeOf(context);
  const pulse = await forge.pulse(pr, channelBranch(id), settings.timers.poll);
  if (!pulse) return;
  const seen = lookedInto.get(id) ?? {};
  lookedInto.set(id, seen);
  const look = (urgency: Urgency, closer: () => Promise<void>): Promise<void> =>
    forge.ration ? forge.ration(urgency, settings.timers.poll, closer) : closer();
  if (pulse.talk !== seen.talk)
    await look("news", async () => {
      await noteComments(context, forge, pr);
      seen.talk = pulse.talk;
    });
  // The same state of the forge means something else once the channel has moved.
  const state = `${pulse.state} ${step === "ready"} ${notices}`;
  // Nothing acts on CI before then.
  const checks = step === "ready" ? pulse.checks : "";
  if (state === seen.state && checks === seen.checks) return;
  const isProgress = pulse.isChecking && state === seen.state;
  await look(pulse.hasEnded ? "ending" : isProgress ? "progress" : "news", async () => {
    if (await lookInto(context, forge, pr)) Object.assign(seen, { state, checks });
  });
}

/** The open comments of people's reviews, which it records when they have changed. */
export async function noteComments(context: ChannelContext, { talk }: Forge, pr: PullRequest): Promise<Comment[]> {
  if (!talk) return [];
  const { trunk, redactor } = await workshopOf(context);
  const comments = await redactor.maskAll(await talk.readReviews(pr, trunk.config.trustedBots ?? []));
  if (!isDeepStrictEqual(comments, context.channel.comments)) context.record({ type: "comments-seen", comments });
  return comments;
}

/** False when it has to look again, whatever the pulse says. */
async function lookInto(context: ChannelContext, forge: Forge, pr: PullRequest): Promise<boolean> {
  const { channel, record, signal } = context;
  const { id, step, hold, readyHead } = channel;
  const view = await forge.view(pr, channelBranch(id));
  if (signal.aborted) return false;
  if (noteIfMerged(context, view) || step !== "ready" || hold || !readyHead) return true;
  if (await noteIfAdopted(context, context.settings.timers.push / 4)) return true;
  // A person may have shipped it again while the forge was answering.
  const isAsItWas = (): boolean => {
    const now = readChannel(context.home, id);
    return now.step === "ready" && now.notices === channel.notices && !now.mergeOrder;
  };
  const holdFor = (reason: string, message: string, ...next: string[]): boolean => {
    if (isAsItWas()) record({ type: "held", hold: { reason, message, next } });
    return false;
  };
  const [ship, archive] = [`wayari ship ${id}`, `wayari archive ${id}`];
  if (view.state === "closed") return holdFor("pr-closed", `${pr.url} was closed without merging.`, archive, ship);
  if (view.state === "merged")
    return holdFor("pr-closed", `${pr.url} was merged into ${view.base}, not ${channel.trunk.branch}.`, archive, ship);
  if (view.head !== readyHead) {
    // Just after a push, the forge may still name the commit before.
    if (channel.changes[view.head]) return false;
    return holdFor("head-moved", `Somebody pushed ${short(view.head)} to ${pr.url}, and no gate has seen it.`, ship);
  }

  const [conflict, checks] = [await conflictOf(context, forge, view), await redChecks(context, forge, view)];
  const trouble = conflict || checks?.length ? { conflict, checks: checks ?? [] } : null;
  if (isDeepStrictEqual(trouble, channel.trouble)) return checks !== null;
  if (!isAsItWas()) return false;
  record({ type: "trouble-seen", head: readyHead, trouble });
  return checks !== null;
}

async function conflictOf(
  { channel, git, settings }: ChannelContext,
  { talk }: Forge,
  { conflicts, head }: PullRequestView,
): Promise<Trouble["conflict"]> {
  // A follower meets the trunk once its blocker has. With no host, only git can tell.
  if (unmergedBlocker(channel) || channel.changes[head]?.stacked || (talk && conflicts !== "some")) return null;
  const commit = await freshTrunk(git, channel.trunk, settings.timers.network);
  const { conflicts: paths } = await mergeTrees(git, commit, head);
  return paths.length > 0 ? { commit, paths } : null;
}

/** The checks that stay red after one more run. Null while that run is awaited. */
async function redChecks(context: ChannelContext, { ci }: Forge, view: PullRequestView): Promise<RedCheck[] | null> {
  const { channel, settings, record } = context;
  const failed = view.checks.filter(({ state }) => state === "failed");
  // A workflow cannot be run again until all of it has ended.
  const isRunning = view.checks.some(
    ({ state, job }) => state === "pending" && job && failed.some((red) => red.job?.run === job.run),
  );
  if (!ci || failed.length === 0 || isRunning) return [];
  const rerun = channel.rerun?.head === view.head ? channel.rerun : null;
  const jobs = failed.flatMap(({ job }) => job ?? []);
  const isAwaited = rerun && jobs.some(({ id }) => rerun.jobs.includes(id));
  if (isAwaited && Date.now() < rerun.at + RERUN_PATIENCE * settings.timers.poll) return null;

  const explained = await ci.explain(failed, view.head);
  const mayRerun = channel.staffing && !channel.noFollow && !rerun && jobs.length > 0;
  if (ci.rerun && mayRerun && explained.some(({ alsoOnTrunk }) => !alsoOnTrunk)) {
    // Recorded first, so that a crash can cost the second run but never repeat it.
    record({ type: "checks-rerun", head: view.head, jobs: jobs.map(({ id }) => id) });
    await ci.rerun(jobs);
    return null;
  }
  return (await workshopOf(context)).redactor.maskAll(explained);
}
