/** Turns a commit that passed its gate into the channel's one pull request, and readies it once its review is over. */

import { workshopOf } from "../checkout/workshop.ts";
import { channelBranch } from "../core/names.ts";
import { receipts, titleOf } from "../core/ship/receipts.ts";
import { messageOf } from "../core/refusal.ts";
import { awaitsReview } from "../core/ship/review.ts";
import { baseBranch } from "../core/ship/stacks.ts";
import { isHosted } from "../core/trunk.ts";
import { forgeOf } from "../forge/registry.ts";
import { buildersTasks } from "../shift/tasks.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { readPlan } from "../store/plan.ts";
import { subjectStyle } from "../system/git-commits.ts";
import { inspect } from "./inspect.ts";
import { noteIfMerged } from "./poll.ts";
import { pushBranches } from "./push.ts";

export async function publish(context: ChannelContext, head: string): Promise<void> {
  const { channel, git, record, signal } = context;
  const { trunk } = channel;
  const branch = channelBranch(channel.id);
  const isForReview = awaitsReview(channel);
  // What has shipped stays on the pull request, and mergeable, while a later commit is read.
  if (isForReview && channel.readyHead) return record({ type: "review-opened", head });
  const forge = forgeOf(context);
  const [workshop] = await Promise.all([workshopOf(context), forge.requireAccess()]);
  if (channel.pr && noteIfMerged(context, await forge.view(channel.pr, branch))) return;
  const inspections = isForReview ? {} : { [head]: await inspect(context, workshop, head) };

  if (trunk.remote) {
    const pushing = pushBranches(context, workshop, trunk.remote, { [branch]: head });
    // On the local forge the remote is only a backup, and the background push tries again.
    const outcome = await (isHosted(trunk)
      ? pushing
      : pushing.catch((error: unknown) => record({ type: "push-failed", message: messageOf(error) })));
    if (outcome === "held") return;
    if (outcome === "moved") return record({ type: "overtaken" });
  }
  // Masked before it is laid out, so that cutting a long text cannot split a secret.
  const [masked, tasks, subject] = await Promise.all([
    workshop.redactor.maskAll({ ...channel, inspections }),
    buildersTasks(context).then((found) => workshop.redactor.maskAll(found)),
    subjectStyle(git, workshop.trunk.commit),
  ]);
  signal.throwIfAborted();
  const pr = await forge.propose({
    branch,
    head,
    base: baseBranch(channel),
    known: channel.pr,
    title: subject(titleOf(masked.goal), "feat"),
    body: receipts(masked, head, readPlan(context.home), tasks),
  });
  record({ type: "pr-seen", pr });
  if (isForReview) return record({ type: "review-opened", head });
  if (pr.draft) {
    await forge.markReady(pr);
    record({ type: "pr-seen", pr: { ...pr, draft: false } });
  }
  record({ type: "readied", head });
}
