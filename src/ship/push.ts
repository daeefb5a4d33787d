/** Pushes a channel's own branches, and no commit that holds a secret. */

import { statSync } from "node:fs";
import { join } from "node:path";
import { workshopOf, type Workshop } from "../checkout/workshop.ts";
import type { Channel } from "../core/channel/channel.ts";
import { channelBranch } from "../core/names.ts";
import { messageOf } from "../core/refusal.ts";
import { isHosted } from "../core/trunk.ts";
import { isGreen } from "../core/checks/verdict.ts";
import { ForgeError } from "../forge/rest.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { namesIn } from "../system/files.ts";
import { usesLargeFiles } from "../system/git-lfs.ts";
import { complaint } from "../system/process.ts";
import { commitLimits } from "./limits-branch.ts";
import { noteIfAdopted } from "./ownership.ts";
import { holdOnSecrets } from "./secret-guard.ts";

/** The commit of each of a channel's local branches, by name. */
export async function channelBranches({ git, channel }: ChannelContext): Promise<Map<string, string>> {
  const refs = await git.refs(`refs/heads/${channelBranch(channel.id)}`, `refs/heads/agent/${channel.id}/`);
  return new Map([...refs].map(([ref, commit]) => [ref.slice("refs/heads/".length), commit]));
}

/** `moved`: the remote's channel branch has commits that this one lacks. `held`: a commit holds a secret, or another machine has the channel. */
export type PushOutcome = "pushed" | "moved" | "held";

/** Git LFS leaves this to a hook, and none runs for Wayari. Without it the remote would have only the pointers. */
async function uploadLargeFiles(
  { channel, git, settings }: ChannelContext,
  remote: string,
  commits: string[],
): Promise<void> {
  if (namesIn(join(channel.repository.commonDir, "lfs", "objects")).length === 0) return;
  const ran = await git.attempt(["lfs", "push", remote, ...commits], { limit: settings.timers.setup });
  // The folder outlasts a repository's use of LFS, and so may outlast the program.
  if (ran.code !== 0 && (await usesLargeFiles(git, commits)))
    throw new ForgeError(
      `git lfs could not push to ${remote}. Run \`git lfs push ${remote} ${commits[0]}\` to see why.`,
      null,
    );
}

/** `replaced` has, for a branch that is to be rewritten, the commit that the remote must still be at. */
export async function pushBranches(
  context: ChannelContext,
  workshop: Workshop,
  remote: string,
  branches: Record<string, string>,
  replaced: Record<string, string> = {},
): Promise<PushOutcome> {
  const { channel, git, settings, record } = context;
  const entries = Object.entries(branches);
  const foreign = entries.find(
    ([branch]) => branch !== channelBranch(channel.id) && !branch.startsWith(`agent/${channel.id}/`),
  );
  if (foreign) throw new Error(`Wayari never pushes ${foreign[0]}.`);
  if (await holdOnSecrets(context, workshop, Object.values(branches))) return "held";
  if (await noteIfAdopted(context)) return "held";

  await uploadLargeFiles(context, remote, Object.values(branches));

  // An agent may amend what was pushed. The lease lets that through, and never overwrites anybody else's commit.
  const leases = Object.entries(replaced).map(([branch, last]) => `--force-with-lease=refs/heads/${branch}:${last}`);
  for (const [branch, commit] of entries) {
    const last = channel.pushed[branch];
    if (branch.startsWith("agent/") && last && !(await git.contains(commit, last)))
      leases.push(`--force-with-lease=refs/heads/${branch}:${last}`);
  }
  const refspecs = entries.map(([branch, commit]) => `${commit}:refs/heads/${branch}`);
  const ran = await git.attempt(
    ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", ...leases, remote, ...refspecs],
    {
      limit: settings.timers.network,
    },
  );
  const lineOf = (branch: string): string =>
    ran.stdout.split("\n").find((line) => line.includes(`:refs/heads/${branch}\t`)) ?? "!";
  const failed = entries.map(([branch]) => branch).filter((branch) => lineOf(branch).startsWith("!"));
  const arrived = entries.filter(([branch]) => !failed.includes(branch));
  if (arrived.length > 0) record({ type: "pushed", branches: Object.fromEntries(arrived) });
  if (failed.length === 0) return "pushed";
  if (
    failed.every(
      (branch) => branch.startsWith("channel/") && /fetch first|non-fast-forward|stale info/.test(lineOf(branch)),
    )
  )
    return "moved";
  throw new ForgeError(`git could not push to ${remote}: ${await workshop.redactor.maskSecrets(complaint(ran))}`, null);
}

/** By channel, the `refsStamp` at which the remote last had everything. */
const upToDateAt = new Map<string, string>();
/** Some file systems keep whole seconds, so a change this recent could hide another. */
const STAMP_SETTLE_MS = 2000;

/** Changes whenever a member's branch moves, in either of git's ref formats, and costs no process. */
function refsStamp({ id, repository }: Channel): string | null {
  const times = [`refs/heads/agent/${id}`, "packed-refs", "reftable"].map(
    (path) => statSync(join(repository.commonDir, path), { throwIfNoEntry: false })?.mtimeMs ?? 0,
  );
  return Date.now() - Math.max(...times) < STAMP_SETTLE_MS ? null : times.join(" ");
}

/** Keeps the remote up to date with the crew's work. A failure holds nothing, and is tried again. */
export async function pushNewWork(context: ChannelContext): Promise<void> {
  const { channel, settings, record } = context;
  const { remote } = channel.trunk;
  if (!remote) return;
  const stamp = refsStamp(channel);
  if (stamp === upToDateAt.get(channel.id) && channel.pushesOwed === channel.pushesMade) {
    await noteIfAdopted(context, settings.timers.push / 4);
    return;
  }
  await commitLimits(context);
  const branches = await channelBranches(context);
  const own = channelBranch(channel.id);
  // Once a pull request can exist, the remote's channel branch moves only to commits that passed the gate.
  // An adopted channel may have opened one on another machine.
  if (!channel.gates.some(isGreen) && !channel.inherited && branches.has(own)) branches.set(own, channel.head);
  else if (!isHosted(channel.trunk) && channel.readyHead) branches.set(own, channel.readyHead);
  else branches.delete(own);
  const news = [...branches].filter(([branch, commit]) => channel.pushed[branch] !== commit);
  try {
    if (news.length > 0) await pushBranches(context, await workshopOf(context), remote, Object.fromEntries(news));
    else await noteIfAdopted(context, settings.timers.push / 4);
    if (stamp && news.length === 0) upToDateAt.set(channel.id, stamp);
    if (channel.pushesOwed > channel.pushesMade) record({ type: "caught-up", upTo: channel.pushesOwed });
  } catch (error) {
    if (messageOf(error) !== channel.pushError) record({ type: "push-failed", message: messageOf(error) });
  }
}
