import { overrun, overrunHold } from "../core/money/allowance.ts";
import { isTaken, type Channel } from "../core/channel/channel.ts";
import { owesAnswer } from "../core/channel/fold-reading.ts";
import { pauseSentence } from "../core/money/quota.ts";
import { refuse, Refused } from "../core/refusal.ts";
import { standingOf } from "../core/channel/view.ts";
import { currentPause, quotaJournal } from "../store/quota.ts";
import { armingLines, chooseAllowance } from "./allowance.ts";
import {
  channelAnswer,
  channelHere,
  follow,
  heldUpAnswer,
  isHeldUp,
  isUnderWay,
  type ChannelAnswer,
} from "./answers.ts";
import { chooseStaffing } from "./staffing.ts";
import { allowanceFields, type AllowanceInput } from "./opening-fields.ts";
import { channelField, defineVerb, type DaemonCall } from "./verb.ts";

const input = { channel: channelField };

/** Lets a channel's crew spend, with today's lead and the caller's environment. With no `limits`, its clock and cap stay. */
export async function armChannel(call: DaemonCall, channel: Channel, limits?: AllowanceInput): Promise<void> {
  if (channel.kind === "loop" && channel.huntEnd)
    refuse("loop-ended", `${channel.id} is over, and a loop does not start again.`, 'wayari loop start "<goal>"');
  if (channel.kind === "general" && !owesAnswer(channel))
    refuse("no-crew", "Yari runs when you speak to him.", 'wayari yari "<words>"', "wayari yari --hours <hours>");
  const staffing = await chooseStaffing(call, channel.pinnedModel);
  const allowance = limits && (await chooseAllowance(call, limits, staffing, channel));
  call.factory.useEnvironment(channel.id, call.env);
  call.factory.record(channel.id, { type: "armed", staffing, allowance });
}

export async function onceMoving(call: DaemonCall, id: string, reason: string, verb: string): Promise<ChannelAnswer> {
  const channel = await follow(
    call,
    id,
    (now) => isUnderWay(now) || (now.step === "work" && !now.staffing && !now.scrubDue && !now.ranOut),
  );
  const lines = [
    `${verb} ${id}: ${standingOf(channel).activity}.`,
    ...(channel.staffing ? armingLines(call, channel) : []),
  ];
  return isHeldUp(channel) ? heldUpAnswer(channel) : channelAnswer(channel, reason, lines.join("\n"));
}

export const arm = defineVerb({
  runsIn: "daemon",
  input: { ...input, ...allowanceFields },
  positionals: ["channel"],
  async run({ channel: word, ...limits }, call) {
    const channel = channelHere(call, word);
    if (isTaken(channel))
      refuse("no-crew", `You took ${channel.id} yourself, so it has no agents to arm.`, `wayari ship ${channel.id}`);
    await armChannel(call, channel, limits);
    // Arming has just proved the sign-in that such a hold waits for.
    if (channel.hold?.reason === "agent-signed-out") call.factory.record(channel.id, { type: "resumed" });
    return onceMoving(call, channel.id, "armed", "Armed");
  },
});

export const resume = defineVerb({
  runsIn: "daemon",
  input,
  positionals: ["channel"],
  async run({ channel: word }, call) {
    const channel = channelHere(call, word);
    const { id, hold, stopped, setback, pause } = channel;
    const ended = channel.ranOut ?? (channel.step === "work" ? overrun(channel, Date.now()) : null);
    if (ended) throw new Refused(overrunHold(channel, ended));
    if (pause && currentPause(call.home, pause.agent)?.cause === "ceiling")
      refuse("paused", `${id} is paused: ${pauseSentence(pause)}.`, "wayari plan --ceiling <a higher share, or none>");
    // The person may have changed plan or account. If they have not, the first call meets the limit again.
    if (pause) quotaJournal(call.home).append({ type: "quota-forgotten", agent: pause.agent });
    const isUnarmed = channel.step === "work" && !channel.staffing && !isTaken(channel);
    if (!hold && !stopped && !setback && !pause && !isUnarmed)
      return channelAnswer(channel, "not-held", `${id} is not held: ${standingOf(channel).activity}.`);
    if (isTaken(channel)) call.factory.useEnvironment(id, call.env);
    else await armChannel(call, channel);
    if (pause) call.factory.record(id, { type: "unpaused" });
    call.factory.record(id, { type: "resumed" });
    return onceMoving(call, id, "resumed", "Resumed");
  },
});
