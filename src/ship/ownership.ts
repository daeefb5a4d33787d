/**
 * Which machine works a channel: the one that last pushed its owner branch or, with none, the one that its record names.
 *
 * Adoption has a branch of its own because the channel's may be a pull request's, which moves only through a gate.
 */

import { channelBranch, ownerBranch, recordPath } from "../core/names.ts";
import { fetchBranch } from "../forge/fetch.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import type { Git } from "../system/git.ts";

/** A remote that hangs must not keep a shift from starting. */
const PATIENCE_MS = 15_000;

/** One listing serves all of a repository's channels. */
const listings = new Map<string, { at: number; tips: Promise<Map<string, string>> }>();
/** By channel, the last tip that somebody else pushed and that left the channel here. */
const harmless = new Map<string, string>();

/** The remote's branches that match, by name. Throws when it does not answer. */
export async function remoteTips(
  git: Git,
  remote: string,
  patterns: readonly string[],
  limit: number,
): Promise<Map<string, string>> {
  const refs = patterns.map((pattern) => `refs/heads/${pattern}`);
  const listing = await git.output(["ls-remote", "--heads", remote, ...refs], { limit });
  return new Map(
    [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = "", name = ""]) => [name, commit]),
  );
}

async function isAdopted({ channel, git, settings }: ChannelContext, remote: string, maxAge: number): Promise<boolean> {
  const { id, repository, pushed, machine } = channel;
  const branch = channelBranch(id);
  const limit = Math.min(settings.timers.network, PATIENCE_MS);
  const key = `${repository.commonDir} ${remote}`;
  let listing = listings.get(key);
  if (!listing || performance.now() - listing.at >= maxAge) {
    listing = { at: performance.now(), tips: remoteTips(git, remote, [channelBranch("*"), ownerBranch("*")], limit) };
    listings.set(key, listing);
  }
  const tips = await listing.tips;
  const [claim, ownClaim] = [tips.get(ownerBranch(id)), pushed[ownerBranch(id)]];
  // A listing that another channel asked for may be from before this machine's own claim.
  if (claim && claim !== ownClaim) return !ownClaim || !(await git.contains(ownClaim, claim));
  if (ownClaim) return false;
  const listed = tips.get(branch);
  if (!listed || listed === pushed[branch] || listed === harmless.get(id)) return false;
  const tip = await fetchBranch(git, remote, branch, limit);
  const record = tip && (await git.fileAt(tip, recordPath(id)));
  const owner = record ? (JSON.parse(record) as { machine?: string }).machine : undefined;
  if (owner && owner !== machine) return true;
  harmless.set(id, listed);
  return false;
}

/**
 * Stops the channel here if another machine has adopted it, and says so. `maxAge` is how old an answer will do.
 * With the remote out of reach the work goes on, as nothing can be pushed before the question is asked again.
 */
export async function noteIfAdopted(context: ChannelContext, maxAge = 0): Promise<boolean> {
  const { channel, record } = context;
  const { remote } = channel.trunk;
  if (!remote || !channel.pushed[channelBranch(channel.id)]) return false;
  const isGone = await isAdopted(context, remote, maxAge).catch(() => false);
  if (isGone) record({ type: "adopted-away" });
  return isGone;
}
