/**
 * Puts pictures where a pull request can show them: on a branch of the channel's that shares no history with the trunk,
 * so that no merge can bring them along.
 */

import { basename, dirname } from "node:path";
import type { Workshop } from "../checkout/workshop.ts";
import { memberBranch } from "../core/names.ts";
import { messageOf } from "../core/refusal.ts";
import { pictureAddress } from "../core/ship/screens-section.ts";
import { short } from "../core/text.ts";
import { isHosted } from "../core/trunk.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { keepOnSideBranch } from "../system/git-commits.ts";
import { pushBranches } from "./push.ts";

/** A picture is kept in a folder named for its commit. */
const nameOf = (path: string): string => `${short(basename(dirname(path)))}-${basename(path).replace("@", "-")}`;

/** The address of each, by its path. There are none on the local forge. */
export async function sharePictures(
  context: ChannelContext,
  workshop: Workshop,
  paths: readonly string[],
): Promise<Map<string, string>> {
  const { channel, git, record } = context;
  const { trunk } = channel;
  if (!isHosted(trunk) || paths.length === 0) return new Map();
  const blobs = await git.lines(["hash-object", "-w", "--no-filters", "--", ...paths]);
  const input = paths.map((path, index) => `100644 blob ${blobs[index]}\t${nameOf(path)}\n`).join("");
  const tree = await git.run(["mktree"], { input });
  const branch = memberBranch(channel.id, "screens");
  // On top of the last ship's, whose addresses then go on working.
  const commit = await keepOnSideBranch(git, branch, tree, `Picture the screens of ${channel.id}`);
  // A failure holds nothing: the background push takes every branch of the channel's, and tries again.
  await pushBranches(context, workshop, trunk.remote, { [branch]: commit }).catch((error: unknown) =>
    record({ type: "push-failed", message: messageOf(error) }),
  );
  return new Map(paths.map((path) => [path, pictureAddress(trunk.forge, commit, nameOf(path))]));
}
