/** Says what is due between a green gate and a merge. A review never holds the ship. */

import type { Agenda } from "./agenda.ts";
import { overrun } from "../money/allowance.ts";
import { isSettled, type Channel, type MergeOrder } from "./channel.ts";
import type { Observed } from "./effects.ts";
import { grantEnded, isGranted } from "../ship/grants.ts";
import { awaitsReview, reviewsAt, sittingReviewer } from "../ship/review.ts";
import { needsRestack } from "../ship/stacks.ts";
import type { Timers } from "../timers.ts";
import { isHosted } from "../trunk.ts";

const MOST_LAUNCH_TRIES = 2;

export function decidePublish(agenda: Agenda, channel: Channel, observed: Observed, timers: Timers, now: number): void {
  const { head, setback } = channel;
  const cut = (why: string): void => agenda.record({ type: "review-cut", why });
  const reviewer = sittingReviewer(channel);
  if (reviewer) {
    if (setback?.effect === "launch" && setback.tries >= MOST_LAUNCH_TRIES)
      return cut(`the reviewer could not start: ${setback.message}`);
    if (agenda.reached(Math.max(reviewer.startedAt, observed.awakeSince) + timers.review))
      cut("the reviewer ran out of time");
    return;
  }
  // A shift's cost is known once it is closed, and the receipts carry it.
  if (!channel.shifts.every(({ closed }) => closed)) return;
  if (needsRestack(channel)) return agenda.record({ type: "overtaken" });

  if (awaitsReview(channel) && channel.reviewTurn === "open") {
    const ended = overrun(channel, now);
    if (ended) return cut(`the channel's ${ended === "clock" ? "clock" : "cap"} ended`);
    if (observed.pause) return cut("the vendor is paused");
    return agenda.run({ kind: "begin-review", head });
  }
  const isUnproved = reviewsAt(channel, head).some(({ findings }) =>
    findings.some(({ proof }) => proof && !proof.result),
  );
  agenda.run({ kind: isUnproved ? "prove-findings" : "publish", head });
}

export function decideMerge(agenda: Agenda, channel: Channel, order: MergeOrder, now: number): void {
  if (order.granted && !isGranted(channel, now))
    return agenda.record({ type: "merge-refused", refusal: grantEnded(channel) });
  agenda.run({ kind: "merge", order });
}

/** Keeps the pull request's comments up with the record. */
export function decideReport(agenda: Agenda, channel: Channel, timers: Timers): void {
  const { pr, trunk, notices, reported, ending, elsewhere } = channel;
  if (channel.passes.length > channel.passesTold && isHosted(trunk) && !ending)
    return agenda.runEvery(timers.poll, { kind: "report" });
  if (!pr || !isHosted(trunk) || elsewhere || ending?.kind === "archived" || isSettled(channel)) return;
  if (notices > reported.upTo) agenda.runEvery(reported.failed ? timers.poll : timers.retry, { kind: "report" });
}
