import { existsSync } from "node:fs";
import type { Channel } from "../core/channel/channel.ts";
import type { Env } from "../core/environment.ts";
import type { ChannelEvent } from "../core/channel/events.ts";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import { isHosted, trunkRef, type Repository, type Trunk } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import type { Tmux } from "../system/tmux.ts";
import { trunkDeclarations, type TrunkDeclarations } from "./declarations.ts";
import type { Home } from "./home.ts";
import type { Settings } from "./settings.ts";

/** What an effect is handed to do its work on one channel. */
export interface ChannelContext {
  /** As it stood when the effect was decided. */
  channel: Channel;
  home: Home;
  settings: Settings;
  /** For agents and checks. */
  env: Env;
  /** In the repository, with the forge tokens that `env` lacks. */
  git: Git;
  tmux: Tmux;
  /** The command line that runs Wayari itself. */
  self: readonly string[];
  /** Fires when the effect is no longer wanted. */
  signal: AbortSignal;
  record: (event: ChannelEvent) => void;
}

/** Where to run git. A bare repository outlives the worktree that a channel was started from. */
export const liveRoot = ({ root, commonDir }: Repository): string => (existsSync(root) ? root : commonDir);

export function requireRepository({ id, repository: { root, commonDir } }: Channel): void {
  if (!existsSync(commonDir))
    refuse(
      "repository-gone",
      `The repository of ${id} is no longer at ${root}. Move it back, or mount its disk.`,
      `ls ${shellWord(root)}`,
    );
}

/** The trunk's commit, as it was last fetched. */
export async function trunkTip(git: Git, trunk: Trunk): Promise<string> {
  const [commit] = await git.findCommits([trunkRef(trunk)]);
  if (!commit && isHosted(trunk)) throw new Error(`${trunkRef(trunk)} is gone. A fetch brings it back.`);
  return (
    commit ??
    refuse(
      "no-trunk",
      `${git.dir} no longer has ${trunk.branch}, the channel's trunk. If you renamed it, give it that name again until the channel has merged.`,
      `git -C ${shellWord(git.dir)} branch -m "<its new name>" ${shellWord(trunk.branch)}`,
    )
  );
}

/** The trunk as it was last fetched, and what it declares. */
export async function trunkOf({ channel, home, git }: ChannelContext): Promise<TrunkDeclarations & { commit: string }> {
  requireRepository(channel);
  const commit = await trunkTip(git, channel.trunk);
  return { ...(await trunkDeclarations(home, channel.repository, git, commit)), commit };
}
