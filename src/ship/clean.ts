/** Gives back the disk of a merged channel's checkouts. A checkout that holds anything unmerged stays. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { NOT_YOURS, removalByRoot } from "../checkout/checkouts.ts";
import { readNotes } from "../checkout/notes.ts";
import { dirtIn } from "../checkout/unsaved.ts";
import { workshopOf } from "../checkout/workshop.ts";
import { checkoutsOf, throwAwayCheckout } from "../core/channel/channel.ts";
import { TASKS_FOLDER } from "../core/names.ts";
import { listed } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitTree, mergeTrees, workingTree } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import { attempt } from "../system/process.ts";

export interface Cleaning {
  removed: { path: string; bytes: number }[];
  kept: { path: string; why: string }[];
}

/** Why a checkout must stay, or null when `mergedHead` holds everything in it. */
async function reasonToKeep(checkout: Git, mergedHead: string, id: string): Promise<string | null> {
  const { unsaved, leftovers } = await dirtIn(checkout);
  if (unsaved.length > 0)
    return `it has uncommitted work in ${listed(
      unsaved.map(({ path }) => path),
      5,
    )}`;
  const head = await checkout.commitOf("HEAD");
  const { tree, conflicts } = await mergeTrees(checkout, mergedHead, head);
  const unmerged = [...conflicts, ...(await checkout.changedPaths(mergedHead, tree, [TASKS_FOLDER]))];
  if (unmerged.length > 0) return `it has commits that did not merge, in ${listed(unmerged, 5)}`;
  // A submodule's commits live in the checkout's own git folder, and would go with it.
  const lookInside = 'test -z "$(git rev-list -1 --all --not --remotes --tags)" || echo "$displaypath"';
  const submodules = existsSync(join(checkout.dir, ".gitmodules"))
    ? await checkout.lines(["submodule", "--quiet", "foreach", "--recursive", lookInside])
    : [];
  if (submodules.length > 0) return `it has commits that were never pushed, in the submodule ${listed(submodules, 5)}`;
  if (leftovers.some(({ by, tracked }) => by === "gate" || tracked)) {
    // What a person wrote during a gate or a set-up looks like something that it left.
    const saved = await commitTree(checkout, await workingTree(checkout), [head], "Files left in a cleaned checkout", {
      sign: false,
    });
    await checkout.run(["update-ref", `refs/wayari/kept/${id}/${saved.slice(0, 12)}`, saved]);
  }
  return null;
}

export async function cleanChannel(context: ChannelContext, mergedHead: string): Promise<Cleaning> {
  const { channel, git, env, record } = context;
  const { checkouts } = await workshopOf(context);
  const cleaning: Cleaning = { removed: [], kept: [] };
  // Commits that a person pushed before merging on the forge may never have come here.
  const merged = (await git.findCommit(mergedHead)) ?? channel.readyHead ?? channel.base;
  // A reading seat's checkout goes with its shift, unless some of it could not be removed.
  const seats = channel.shifts.flatMap(({ checkout }) => (checkout && checkouts.hasRemains(checkout) ? checkout : []));
  for (const path of new Set([...checkoutsOf(channel), throwAwayCheckout(channel), ...seats])) {
    const isOurs = readNotes(path).whole;
    const holdsNoWork = isOurs ? path === throwAwayCheckout(channel) : existsSync(path) && checkouts.hasRemains(path);
    const why = holdsNoWork
      ? null
      : isOurs
        ? await reasonToKeep(git.at(path), merged, channel.id)
        : "it is no longer a checkout that Wayari knows";
    if (why) {
      if (existsSync(path)) cleaning.kept.push({ path, why });
      continue;
    }
    const bytes = Number.parseInt((await attempt("du", ["-sk", path], { env })).stdout) * 1024 || 0;
    if (await checkouts.remove(path)) cleaning.removed.push({ path, bytes });
    else cleaning.kept.push({ path, why: `${NOT_YOURS}. Run \`${removalByRoot(path)}\`` });
  }
  if (cleaning.kept.length === 0) record({ type: "cleaned" });
  return cleaning;
}
