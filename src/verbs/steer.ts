import { isTaken, liveShifts, type Channel } from "../core/channel.ts";
import { ok } from "../core/envelope.ts";
import { refuse } from "../core/refusal.ts";
import { count } from "../core/text.ts";
import { standingOf, viewOf } from "../core/view.ts";
import { endSession } from "../shift/close.ts";
import { JOURNAL_DAMAGED } from "../store/channels.ts";
import { channelAnswer, follow, heldUpAnswer, isHeldUp, liveChannel, type ChannelAnswer } from "./answers.ts";
import { chooseStaffing } from "./staffing.ts";
import { isUnderWay } from "./start.ts";
import { channelField, defineVerb, type DaemonCall } from "./verb.ts";

const input = { channel: channelField };

/** Waits until a stopped channel's agents and gate are gone. */
async function windDown({ factory, signal }: DaemonCall, id: string): Promise<Channel> {
  const channel = await factory.until(
    id,
    ({ shifts, setback }) => shifts.every(({ closed }) => closed) || setback?.effect === "close-shift",
    signal,
  );
  if (channel.setback?.effect === "close-shift")
    refuse("fault", `A shift of ${id} could not be ended yet: ${channel.setback.message}`, `wayari kill ${id}`);
  await factory.quiet(id);
  return channel;
}

export const kill = defineVerb({
  runsIn: "daemon",
  whenStopped: "works",
  input,
  positionals: ["channel"],
  async run({ channel: word }, call) {
    const before = call.factory.channel(word);
    const { id } = before;
    const message = `Stopped ${id} and ended ${count(liveShifts(before).length, "shift")}. Its worktrees, commits and branches are kept.`;
    // Nothing can be recorded, but the spending must still stop.
    if (before.hold?.reason === JOURNAL_DAMAGED) {
      for (const shift of before.shifts) await endSession(call.factory.context(id, call.signal), shift);
      return ok("killed", message, { channel: viewOf(before) }, before.hold.next);
    }
    if (!before.ending) call.factory.record(id, { type: "killed" });
    const view = viewOf(await windDown(call, id));
    return ok("killed", message, { channel: view }, view.next);
  },
});

export const archive = defineVerb({
  runsIn: "daemon",
  input,
  positionals: ["channel"],
  async run({ channel: word }, call) {
    const { id, ending } = call.factory.channel(word);
    if (!ending) call.factory.record(id, { type: "archived" });
    const channel = await windDown(call, id);
    const pr = channel.pr && !ending ? ` ${channel.pr.url} is left as it is.` : "";
    const message = ending
      ? `${id} is already ${ending.kind}.`
      : `Archived ${id}. Its record, worktrees and branches are kept.${pr}`;
    return channelAnswer(channel, "archived", message);
  },
});

/** Lets a channel's crew spend, with today's lead and the caller's environment. */
async function armChannel(call: DaemonCall, channel: Channel): Promise<void> {
  const staffing = await chooseStaffing(call, channel.pinnedModel);
  call.factory.useEnvironment(channel.id, call.env);
  call.factory.record(channel.id, { type: "armed", staffing });
}

async function onceMoving(call: DaemonCall, id: string, reason: string, verb: string): Promise<ChannelAnswer> {
  const channel = await follow(
    call,
    id,
    (now) => isUnderWay(now) || (now.step === "work" && !now.staffing && !now.scrubDue),
  );
  return isHeldUp(channel)
    ? heldUpAnswer(channel)
    : channelAnswer(channel, reason, `${verb} ${id}: ${standingOf(channel).activity}.`);
}

export const arm = defineVerb({
  runsIn: "daemon",
  input,
  positionals: ["channel"],
  async run({ channel: word }, call) {
    const channel = liveChannel(call, word);
    if (isTaken(channel))
      refuse("no-crew", `You took ${channel.id} yourself, so it has no agents to arm.`, `wayari ship ${channel.id}`);
    await armChannel(call, channel);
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
    const channel = liveChannel(call, word);
    const { id, hold, stopped, setback } = channel;
    if (!hold && !stopped && !setback)
      return channelAnswer(channel, "not-held", `${id} is not held: ${standingOf(channel).activity}.`);
    if (isTaken(channel)) call.factory.useEnvironment(id, call.env);
    else await armChannel(call, channel);
    call.factory.record(id, { type: "resumed" });
    return onceMoving(call, id, "resumed", "Resumed");
  },
});
