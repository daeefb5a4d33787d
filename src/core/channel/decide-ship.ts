/** Says what is due between a green gate and a merge. A review never holds the ship. */

import type { Agenda } from "./agenda.ts";
import { overrun, overrunPhrase } from "../money/allowance.ts";
import { isSettled, type Channel, type MergeOrder } from "./channel.ts";
import type { Observed } from "./effects.ts";
import { grantEnded, isGranted } from "../ship/grants.ts";
import { awaitsReview, reviewCut, reviewsAt, SEAT_TITLES, sittingReviewers, type ReviewSeat } from "../ship/review.ts";
import { needsRestack } from "../ship/stacks.ts";
import type { Timers } from "../timers.ts";
import { isHosted } from "../trunk.ts";

const MOST_LAUNCH_TRIES = 2;

export function decidePublish(agenda: Agenda, channel: Channel, observed: Observed, timers: Timers, now: number): void {
  const { head, setback, reviewTurns } = channel;
  const sitting = sittingReviewers(channel);
  for (const { seat, startedAt, launchedAt } of sitting) {
    if (launchedAt === null && setback?.effect === "launch" && setback.tries >= MOST_LAUNCH_TRIES)
      return agenda.record(reviewCut(seat, `${SEAT_TITLES[seat]} could not start: ${setback.message}`));
    if (agenda.reached(Math.max(startedAt, observed.awakeSince) + timers.review))
      return agenda.record(reviewCut(seat, `${SEAT_TITLES[seat]} ran out of time`));
  }
  // A shift's cost is known once it is closed, and the receipts carry it.
  const isClear = channel.shifts.every(({ closed }) => closed);
  if (isClear && needsRestack(channel)) return agenda.record({ type: "overtaken" });

  const begin = (seat: ReviewSeat): void => {
    const ended = overrun(channel, now);
    if (ended) return agenda.record(reviewCut(seat, overrunPhrase(ended)));
    if (observed.pause) return agenda.record(reviewCut(seat, "the vendor is paused"));
    agenda.run({ kind: "begin-review", head, seat });
  };
  // The Critic sits beside the reviewer where the machine has a seat to spare, and otherwise takes the reviewer's after it.
  if (!awaitsReview(channel) && awaitsReview(channel, "critic")) {
    if (reviewTurns.critic === "open") return begin("critic");
    if (isClear || (sitting.length > 0 && observed.hasSpareSeat))
      agenda.record({ type: "review-opened", head, seat: "critic" });
    return;
  }
  if (!isClear) return;
  if (awaitsReview(channel) && reviewTurns.reviewer === "open") return begin("reviewer");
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
