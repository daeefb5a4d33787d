/** The commit that a merge would make: worked out, gated if its tree is new, and sent back to a builder if it fails. */

import { workshopOf } from "../checkout/workshop.ts";
import { isTaken, type Failure, type MergeOrder } from "../core/channel/channel.ts";
import { failedNames, isGreen } from "../core/checks/verdict.ts";
import { goOnLine } from "../core/money/allowance.ts";
import { channelBranch } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { mayFollowUp } from "../core/ship/follow-ups.ts";
import { titleOf } from "../core/ship/receipts.ts";
import { hasPassed } from "../core/ship/stacks.ts";
import { listed, shellWord, short } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { mergeCommits, treeOf } from "../system/git-commits.ts";
import { gateMergeResult } from "./gate-step.ts";

/** The commit that joins the trunk and the channel. It is kept under a ref, so that a new daemon finds its gate again. */
export async function mergeResult(context: ChannelContext, { head }: MergeOrder, trunkCommit: string): Promise<string> {
  const { channel, git } = context;
  const ref = `refs/wayari/merges/${channel.id}`;
  const [kept, ...parents] = (await git.ask(["rev-list", "--parents", "--max-count=1", ref, "--"]))?.split(" ") ?? [];
  if (kept && parents.join(" ") === `${trunkCommit} ${head}`) return kept;
  const goal = await (await workshopOf(context)).redactor.mask(channel.goal);
  const merged = await mergeCommits(
    git,
    trunkCommit,
    head,
    `Merge branch '${channelBranch(channel.id)}'\n\n${titleOf(goal)}`,
  );
  if ("conflicts" in merged) {
    const failure: Failure = {
      kind: "conflict",
      with: channel.trunk.branch,
      commit: trunkCommit,
      paths: merged.conflicts,
    };
    return sendBack(
      context,
      failure,
      trunkCommit,
      "conflict",
      `${channel.id} conflicts with ${channel.trunk.branch} in ${listed(merged.conflicts)}`,
    );
  }
  await git.run(["update-ref", ref, merged.commit]);
  return merged.commit;
}

/** Makes sure that the result's tree has passed a gate, and says whether one had to run. */
export async function gateIfNew(
  context: ChannelContext,
  { head, number, granted }: MergeOrder,
  trunkCommit: string,
  result: string,
): Promise<boolean> {
  const { channel, git } = context;
  // With nobody watching, a grant has the gate run again, whatever the ship's said. It does not run a red one twice.
  const earlier = granted && channel.gates.findLast((run) => run.head === result && run.stage === "merge");
  const isProved =
    !granted &&
    (hasPassed(channel, result) ||
      (hasPassed(channel, head) && (await treeOf(git, result)) === (await treeOf(git, head))));
  if (isProved) return false;
  const run = earlier || (await gateMergeResult(context, number, result));
  if (granted && isGreen(run) && run.testLosses?.length)
    refuse("tests", run.testLosses.join(" "), `wayari review ${channel.id}`);
  if (isGreen(run)) return !earlier;
  const cause = `Together with ${channel.trunk.branch} at ${short(trunkCommit)}, ${channel.id} fails ${listed(failedNames(run))}`;
  return sendBack(context, { kind: "red", gate: run.number }, trunkCommit, "gate-red", cause);
}

function sendBack(
  { channel, record }: ChannelContext,
  failure: Failure,
  trunkCommit: string,
  reason: string,
  cause: string,
): never {
  const { id, step, members, staffing, checkout, head, mergeOrder } = channel;
  if (mergeOrder?.granted && !mayFollowUp(channel, Date.now()))
    refuse(reason, `${cause}. Nothing merged.`, `wayari merge ${id}`);
  if (step === "ready")
    record({ type: "sent-back", failure, member: members[0]?.name ?? null, incoming: trunkCommit, head });
  if (isTaken(channel))
    refuse(
      reason,
      `${cause}. Nothing merged.`,
      `git -C ${shellWord(checkout)} merge ${trunkCommit}`,
      `wayari ship ${id}`,
    );
  refuse(
    reason,
    `${cause}. Nothing merged, and the work goes back to a builder.`,
    staffing ? `wayari open ${id}` : goOnLine(channel),
  );
}
