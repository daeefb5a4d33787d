/**
 * Keeps a channel's clock and cap on the remote, for a machine that adopts it.
 *
 * They are not in the record, because a person may arm at any time and the channel's branch moves only through a gate.
 */

import { limitsOf, readLimits, type Limits } from "../core/channel/adopted-record.ts";
import { limitsBranch } from "../core/names.ts";
import { shellWord } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { keepOnSideBranch } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";

const FILE = "limits.json";

/** A channel that never had a clock or a cap gets no branch. */
export async function commitLimits({ channel: { id, allowance, pushed }, git }: ChannelContext): Promise<void> {
  if (!allowance && !pushed[limitsBranch(id)]) return;
  const blob = await git.run(["hash-object", "-w", "--stdin"], { input: `${JSON.stringify(limitsOf(allowance))}\n` });
  const tree = await git.run(["mktree"], { input: `100644 blob ${blob}\t${FILE}\n` });
  await keepOnSideBranch(git, limitsBranch(id), tree, `Note the clock and cap of ${id}`);
}

export async function limitsAt(git: Git, commit: string): Promise<Limits> {
  const show = `git -C ${shellWord(git.dir)} show ${commit}:${FILE}`;
  return readLimits((await git.fileAt(commit, FILE)) ?? "", FILE, show);
}
