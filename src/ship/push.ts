/** Pushes a channel's own branches, and no commit that holds a secret. */

import { join } from "node:path";
import type { Workshop } from "../checkout/workshop.ts";
import { channelBranch } from "../core/names.ts";
import { ForgeError } from "../forge/rest.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { namesIn } from "../system/files.ts";
import { usesLargeFiles } from "../system/git-lfs.ts";
import { pushRefs } from "../system/git-transfer.ts";
import { complaint } from "../system/process.ts";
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
  const ran = await pushRefs(git, remote, refspecs, leases, settings.timers.network);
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
