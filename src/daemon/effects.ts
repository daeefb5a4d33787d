import { shiftNumbered } from "../core/channel/channel.ts";
import type { Effect } from "../core/channel/effects.ts";
import { seatReader } from "../dispatch/seats.ts";
import { keepThreadIssue } from "../dispatch/thread-issue.ts";
import { proveFindings } from "../review/proofs.ts";
import { beginReview } from "../review/seat.ts";
import { beginShift } from "../shift/begin.ts";
import { checkpoint } from "../shift/checkpoint.ts";
import { closeShift } from "../shift/close.ts";
import { readScreen, remind, typeWords } from "../shift/keyboard.ts";
import { launchShift } from "../shift/launch.ts";
import { beginPlanning } from "../shift/planner.ts";
import { assemble } from "../ship/assemble.ts";
import { pushNewWork } from "../ship/backup.ts";
import { gateChannel } from "../ship/gate-step.ts";
import { merge } from "../ship/merge.ts";
import { noteIfAdopted } from "../ship/ownership.ts";
import { pollPullRequest } from "../ship/poll.ts";
import { prepareChannel } from "../ship/prepare.ts";
import { publish } from "../ship/publish.ts";
import { report } from "../ship/report.ts";
import { scrub } from "../ship/scrub.ts";
import { gateTrunk } from "../ship/trunk-gate.ts";
import { requireRepository, type ChannelContext } from "../store/channel-context.ts";

export async function carryOut(effect: Effect, context: ChannelContext): Promise<void> {
  try {
    await runEffect(effect, context);
  } catch (error) {
    // Whatever git said, this is the cause, and no retry would mend it.
    requireRepository(context.channel);
    throw error;
  }
}

async function runEffect(effect: Effect, context: ChannelContext): Promise<void> {
  const isOwnersAlone = effect.kind === "begin-shift" || effect.kind === "begin-planning" || effect.kind === "merge";
  if (isOwnersAlone && (await noteIfAdopted(context))) return;
  switch (effect.kind) {
    case "prepare":
      return prepareChannel(context);
    case "scrub":
      return scrub(context);
    case "begin-shift":
      return beginShift(context, effect.member);
    case "begin-planning":
      return beginPlanning(context);
    case "begin-reading":
      return seatReader(context);
    case "launch":
      return launchShift(context, effect.shift);
    case "read-screen":
      return readScreen(context, effect.shift);
    case "type-words":
      return typeWords(context, effect.shift);
    case "remind":
      return remind(context, effect.shift);
    case "checkpoint":
      return checkpoint(context, shiftNumbered(context.channel, effect.shift).member);
    case "close-shift":
      return closeShift(context, effect.shift);
    case "assemble":
      return assemble(context);
    case "gate":
      return gateChannel(context, effect.number, effect.head);
    case "publish":
      return publish(context, effect.head);
    case "begin-review":
      return beginReview(context, effect.head, effect.seat);
    case "prove-findings":
      return proveFindings(context, effect.head);
    case "report":
      return context.channel.kind ? keepThreadIssue(context) : report(context);
    case "merge":
      return merge(context, effect.order);
    case "gate-trunk":
      return gateTrunk(context, effect.occasion);
    case "push":
      return pushNewWork(context);
    case "poll":
      return pollPullRequest(context);
  }
}
