/** Posts a review's findings on the pull request, and rewrites its What happened comment. Both are safe to repeat. */

import { workshopOf } from "../checkout/workshop.ts";
import type { ChannelEvent, Stamped } from "../core/channel/events.ts";
import { filePatches, isInDiff } from "../core/ship/patch.ts";
import { reviewPost, whatHappened } from "../core/ship/posts.ts";
import { forgeOf } from "../forge/registry.ts";
import { diffOf } from "../review/diff.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { journalPath } from "../store/channels.ts";
import { readJournal } from "../store/journal.ts";

export async function report(context: ChannelContext): Promise<void> {
  const { channel, record } = context;
  try {
    await post(context);
    record({ type: "reported", upTo: channel.notices, failed: false });
  } catch (error) {
    if (!channel.reported.failed) record({ type: "reported", upTo: channel.reported.upTo, failed: true });
    throw error;
  }
}

async function post(context: ChannelContext): Promise<void> {
  const { channel, home, record } = context;
  const { pr, reviews } = channel;
  const { talk } = forgeOf(context);
  if (!pr || !talk) return;
  const { redactor } = await workshopOf(context);
  for (const [index, review] of reviews.entries()) {
    if (review.posting !== "due" || review.findings.every(({ severity }) => severity === "note")) continue;
    const files = filePatches(await diffOf(context, review.head));
    const findings = await redactor.maskAll(review.findings);
    await talk.postReview(
      pr,
      reviewPost({ ...review, findings }, ({ path, line }) => isInDiff(files, path, line)),
    );
    record({ type: "review-posted", review: index });
  }
  const { events } = readJournal<Stamped<ChannelEvent>>(journalPath(home, channel.id));
  // Masked before it is laid out, so that cutting a long text cannot split a secret.
  await talk.keepComment(
    pr,
    whatHappened(channel, await redactor.maskAll(events.filter(({ type }) => type !== "opened"))),
  );
}
