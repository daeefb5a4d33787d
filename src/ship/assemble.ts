/** Puts the members' work, and any commits that a person pushed, together on the channel branch. No model is near it. */

import { workshopOf } from "../checkout/workshop.ts";
import { isTaken, type Change, type Member } from "../core/channel/channel.ts";
import { channelBranch, memberBranch, recordPath } from "../core/names.ts";
import { Postponed, refuse } from "../core/refusal.ts";
import { unmergedBlocker } from "../core/ship/stacks.ts";
import { listed, unique } from "../core/text.ts";
import { isHosted } from "../core/trunk.ts";
import { fetchBranch } from "../forge/fetch.ts";
import { forgeOf } from "../forge/registry.ts";
import { freshTrunk } from "../forge/trunk.ts";
import { releaseClaims } from "../shift/claims.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { mergeCommits, subjectStyle } from "../system/git-commits.ts";
import { excluding } from "../system/git.ts";
import { moveWithSubmodules, requireCleanCheckout } from "./channel-checkout.ts";
import { rejoined } from "./flatten.ts";
import { incomingFor } from "./incoming.ts";
import { workOf } from "./member-work.ts";
import { holdOnMovedTrunk } from "./moved-trunk.ts";
import { commitRecord } from "./record-commit.ts";
import { holdOnSecrets } from "./secret-guard.ts";

export async function assemble(context: ChannelContext): Promise<void> {
  const { channel, git, settings, home, record } = context;
  const branch = channelBranch(channel.id);
  // A spent rate limit delays the pull request, and never the gate.
  await forgeOf(context)
    .requireAccess()
    .catch((error: unknown) => {
      if (!(error instanceof Postponed)) throw error;
    });
  const [, pushedByPerson] = await Promise.all([
    freshTrunk(git, channel.trunk, settings.timers.network),
    remoteHead(context).then((tip) => tip && rejoined(context, tip)),
  ]);
  const workshop = await workshopOf(context);
  const checkout = await workshop.checkouts.ensure(channel.checkout, branch, channel.head);
  await requireCleanCheckout(context, checkout);
  const [start, subject] = await Promise.all([checkout.commitOf("HEAD"), subjectStyle(git, workshop.trunk.commit)]);
  if (await holdOnSecrets(context, workshop, [start, ...channel.members.flatMap(({ doneHead }) => doneHead ?? [])]))
    return;
  if (await holdOnMovedTrunk(context)) return;
  releaseClaims(home, channel.id);

  const stackedOn = unmergedBlocker(channel) && channel.blocker ? [channel.blocker.head] : [];
  let head = start;
  const sendBack = async (member: string | null, withWhat: string, commit: string, paths: string[]): Promise<void> => {
    await moveWithSubmodules(context, checkout, head);
    record({
      type: "sent-back",
      failure: { kind: "conflict", with: withWhat, commit, paths },
      member,
      incoming: commit,
      head,
    });
  };
  for (const member of channel.members) {
    const work = await workOf(context, workshop, member, unique([head, pushedByPerson ?? head, ...stackedOn]), subject);
    const merge = work
      ? await mergeCommits(git, head, work, subject(`Merge the work of ${member.name}`))
      : { commit: head };
    if ("conflicts" in merge)
      return sendBack(member.name, await otherSide(context, member, start, merge.conflicts), head, merge.conflicts);
    head = merge.commit;
  }
  const pushed = pushedByPerson ? [{ name: `the commits pushed to ${branch}`, commit: pushedByPerson }] : [];
  for (const { name, commit } of [...pushed, ...(await incomingFor(context, head, subject))]) {
    const merge = await mergeCommits(git, head, commit, subject(`Merge ${name}`));
    if ("conflicts" in merge) return sendBack(channel.members[0]?.name ?? null, name, commit, merge.conflicts);
    head = merge.commit;
  }
  head = await commitRecord(git, channel, workshop, head, subject(`Update the record of ${channel.id}`));
  const [change] = await Promise.all([
    changeOf(context, stackedOn[0] ?? workshop.trunk.commit, head),
    moveWithSubmodules(context, checkout, head),
  ]);
  if (change.total.files === 0) {
    refuse(
      "nothing-to-ship",
      `${branch} changes nothing against ${channel.trunk.branch}.`,
      isTaken(channel) ? `wayari ship ${channel.id}` : `wayari say ${channel.id} "<what to do>"`,
      `wayari archive ${channel.id}`,
    );
  }
  record({ type: "assembled", head, change: stackedOn.length > 0 ? { ...change, stacked: true } : change });
}

/** The branches whose work a member's conflicts with. */
async function otherSide(
  { channel, git }: ChannelContext,
  member: Member,
  start: string,
  paths: string[],
): Promise<string> {
  const branches: string[] = [];
  for (const { name, doneHead } of channel.members.slice(0, channel.members.indexOf(member))) {
    const changed = doneHead ? await git.changedPaths(start, doneHead, []) : [];
    if (changed.some((path) => paths.includes(path))) branches.push(memberBranch(channel.id, name));
  }
  return listed(branches) || `the rest of ${channelBranch(channel.id)}`;
}

/** Where the remote's channel branch stands, once Wayari has pushed it. */
async function remoteHead({ channel, git, settings }: ChannelContext): Promise<string | null> {
  const { trunk, pushed, id } = channel;
  if (!trunk.remote || !(pushed[channelBranch(id)] || channel.pr)) return null;
  const fetching = fetchBranch(git, trunk.remote, channelBranch(id), settings.timers.network);
  // On the local forge the remote is only a backup, and its absence holds nothing.
  return isHosted(trunk) ? fetching : fetching.catch(() => null);
}

const MOST_FILES_KEPT = 200;

async function changeOf({ channel, git }: ChannelContext, trunkCommit: string, head: string): Promise<Change> {
  const base = await git.run(["merge-base", trunkCommit, head]);
  const rows = await git.entries([
    "diff",
    "--numstat",
    "-z",
    "--no-renames",
    "--no-ext-diff",
    base,
    head,
    "--",
    ...excluding([recordPath(channel.id)]),
  ]);
  const files = rows.map((row) => {
    const [added, removed, ...path] = row.split("\t");
    return { path: path.join("\t"), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return {
    base,
    files: files.slice(0, MOST_FILES_KEPT),
    total: { files: files.length, added: sum("added"), removed: sum("removed") },
  };
}
