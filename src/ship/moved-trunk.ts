import { approvedFingerprints } from "../core/channel/channel.ts";
import { heldForApproval } from "../core/channel/holds.ts";
import { shellWord, short, unique } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";

/**
 * Holds the channel when the local trunk has come to contain a builder's own branch, and says whether it did.
 * Every commit of a builder's descends from its first task commit, and Wayari never merges that one.
 */
export async function holdOnMovedTrunk({ channel, git, record }: ChannelContext): Promise<boolean> {
  const { id, shifts, members, trunk, repository } = channel;
  const firsts = members.flatMap(({ name }) => shifts.find(({ member }) => member === name) ?? []);
  const tip = firsts.length > 0 && (await git.findCommit(`refs/heads/${trunk.branch}`));
  if (!tip || tip === channel.base) return false;
  const approved = approvedFingerprints(channel);
  const inTrunk = await Promise.all(firsts.map(({ startCommit }) => git.contains(tip, startCommit)));
  const strays = firsts.filter(({ startCommit }, index) => inTrunk[index] && !approved.includes(startCommit));
  if (strays.length === 0) return false;
  record(
    heldForApproval(
      channel,
      `leave an agent's commits on ${trunk.branch}`,
      unique(strays.map(({ startCommit }) => startCommit)),
      {
        reason: "trunk-moved",
        message: `Your ${trunk.branch} is at ${short(tip)}, which holds commits of ${strays[0]?.member} that Wayari did not merge and no gate passed. Move it back and resume, or approve it as it is.`,
        next: [`git -C ${shellWord(repository.root)} reflog ${shellWord(trunk.branch)}`, `wayari resume ${id}`],
      },
    ),
  );
  return true;
}
