import type { Opening } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { refuse } from "../core/refusal.ts";
import { baseName } from "../core/trunk.ts";
import { readChannel } from "../store/channels.ts";
import type { Home } from "../store/home.ts";

/** The opening, cut from the channel that `--after` names. */
export function stackedOn(home: Home, word: string, opening: Opening): Opening {
  const { id, repository, trunk, ending, readyHead } = requireBranch(readChannel(home, word));
  const status = `wayari status ${id}`;
  if (repository.commonDir !== opening.repository.commonDir)
    refuse("other-repository", `${id} is a channel of ${repository.root}, so nothing here can stack on it.`, status);
  if (baseName(trunk) !== baseName(opening.trunk) || trunk.forge.kind !== opening.trunk.forge.kind)
    refuse(
      "other-trunk",
      `${id} is for ${baseName(trunk)} on the ${trunk.forge.kind} forge, and a follower must be too.`,
      status,
    );
  if (ending?.kind === "archived") refuse("archived", `${id} is archived, so it will never merge.`, status);
  // Its work is on the trunk already.
  if (ending) return opening;
  if (readyHead) return { ...opening, after: id, base: readyHead };
  if (opening.crew.length === 0)
    refuse("blocker-not-ready", `${id} has not shipped yet, so there is no branch to cut from.`, status);
  return { ...opening, after: id, awaitsCut: true };
}
