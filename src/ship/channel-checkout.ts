/** A channel's own checkout takes a commit only by fast-forward, and only while it stands on the channel's branch. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readNotes, updateNotes } from "../checkout/notes.ts";
import { fetchSubmodules, hasSubmodules } from "../checkout/submodules.ts";
import { advance, dirtIn, discard } from "../checkout/unsaved.ts";
import { isTaken } from "../core/channel/channel.ts";
import { channelBranch } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { indented, listed, shellWord } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import type { Git } from "../system/git.ts";

export async function requireOnBranch(checkout: Git, id: string): Promise<void> {
  const branch = channelBranch(id);
  if ((await checkout.ask(["symbolic-ref", "--quiet", "HEAD"])) === `refs/heads/${branch}`) return;
  refuse(
    "wrong-branch",
    `${checkout.dir} is no longer on ${branch}.`,
    `git -C ${shellWord(checkout.dir)} switch ${branch}`,
  );
}

/** Refuses while a channel's checkout holds uncommitted work or has left its branch. */
export async function requireCleanCheckout({ channel }: ChannelContext, checkout: Git): Promise<void> {
  const here = `git -C ${shellWord(checkout.dir)}`;
  const [{ leftovers, ...dirt }] = await Promise.all([dirtIn(checkout), requireOnBranch(checkout, channel.id)]);
  // Committing a submodule that is only behind would undo the channel's own move of it.
  const { submodulesBehind } = readNotes(checkout.dir);
  const unsaved = dirt.unsaved.filter(
    ({ path }) => !(submodulesBehind && existsSync(join(checkout.dir, path, ".git"))),
  );
  if (unsaved.length > 0) {
    const paths = listed(unsaved.map(({ path }) => path));
    refuse(
      "uncommitted",
      `The gate checks commits, and ${checkout.dir} has uncommitted work in ${paths}.`,
      `${here} add --all && ${here} commit`,
    );
  }
  // In a person's checkout, a file that appeared during a gate may be theirs.
  if (!isTaken(channel))
    await discard(
      checkout,
      leftovers.filter(({ by }) => by === "gate"),
    );
}

export async function moveCheckout(checkout: Git, head: string): Promise<void> {
  const obstacle = await advance(checkout, head);
  // Removed meanwhile. The next try makes it again, with no need of a person.
  if (obstacle && !existsSync(checkout.dir)) throw new Error(obstacle);
  if (obstacle)
    refuse(
      "checkout-in-the-way",
      `${checkout.dir} cannot take the new commit. git said:\n${indented(obstacle)}`,
      `git -C ${shellWord(checkout.dir)} status`,
    );
}

/** For a checkout that was found clean, so that no submodule stands where a person put it. */
export async function moveWithSubmodules({ settings }: ChannelContext, checkout: Git, head: string): Promise<void> {
  if (hasSubmodules(checkout.dir)) updateNotes(checkout.dir, { submodulesBehind: true });
  await moveCheckout(checkout, head);
  if (!hasSubmodules(checkout.dir)) return;
  // A failure is for the gate's set-up to name.
  const { code } = await fetchSubmodules(checkout, settings.timers.setup);
  updateNotes(checkout.dir, { submodulesBehind: code !== 0 });
}
