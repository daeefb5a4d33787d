/** What the verbs that move a channel share: waiting on it, and answering with it. */

import { liveShifts, type Channel } from "../core/channel/channel.ts";
import { actionRequired, ok, type Envelope } from "../core/envelope.ts";
import { refuse, Refused } from "../core/refusal.ts";
import { standingOf, viewOf, type ChannelView } from "../core/channel/view.ts";
import { awaitsBlocker } from "../core/ship/stacks.ts";
import { JOURNAL_DAMAGED } from "../store/channels.ts";
import type { DaemonCall } from "./verb.ts";

export type ChannelAnswer = Envelope<{ channel: ChannelView }>;

/** `ok`, with where the channel stands and what to do next; a hold takes its place. */
export function channelAnswer(channel: Channel, reason: string, message: string): ChannelAnswer {
  const view = viewOf(channel);
  if (!channel.hold) return ok(reason, message, { channel: view }, view.next);
  return actionRequired(
    { reason: "held", message: `${channel.id} is held. ${channel.hold.message}`, next: channel.hold.next },
    { channel: view },
  );
}

/** A channel that can still be changed. */
export function liveChannel({ factory }: DaemonCall, word: string): Channel {
  const channel = factory.channel(word);
  const { id, ending, hold } = channel;
  if (hold?.reason === JOURNAL_DAMAGED) refuse(hold.reason, hold.message, ...hold.next);
  if (ending) refuse(ending.kind, `${id} is already ${ending.kind}.`, `wayari status ${id}`);
  return channel;
}

/** A step that failed twice is worth telling the caller about, while the daemon keeps trying. */
export const isHeldUp = ({ hold, ending, stopped, setback }: Channel): boolean =>
  Boolean(hold || ending || stopped || (setback && setback.tries > 1));

export function heldUpAnswer(channel: Channel): ChannelAnswer {
  if (channel.hold) return channelAnswer(channel, "held", "");
  const view = viewOf(channel);
  return actionRequired(
    { reason: view.state, message: `${channel.id}: ${view.activity}`, next: view.next },
    { channel: view },
  );
}

/** Waits for a channel, telling the caller each new thing that it does meanwhile. */
export function follow(
  { factory, progress, signal }: DaemonCall,
  id: string,
  isReached: (channel: Channel) => boolean,
): Promise<Channel> {
  let told = "";
  return factory.until(
    id,
    (channel) => {
      if (isReached(channel)) return true;
      const { activity } = standingOf(channel);
      if (activity !== told) progress(`${id}: ${activity}`);
      told = activity;
      return false;
    },
    signal,
  );
}

/** A channel that this machine may still work on. */
export function channelHere(call: DaemonCall, word: string): Channel {
  const channel = liveChannel(call, word);
  if (channel.elsewhere && channel.hold) throw new Refused(channel.hold);
  return channel;
}

/** The agent is working, or the wait has a name. */
export function isUnderWay(channel: Channel): boolean {
  const hasTakenUp = liveShifts(channel).some(({ working, question }) => working || question);
  return (
    hasTakenUp ||
    channel.huntEnd !== null ||
    channel.waitingFor !== null ||
    awaitsBlocker(channel) ||
    channel.pause !== null ||
    (channel.step !== "prepare" && channel.step !== "work") ||
    isHeldUp(channel)
  );
}
