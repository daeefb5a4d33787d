/** Stopping a channel, for now or for good. Neither removes any work. */

import { liveShifts, type Channel } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { messageOf, refuse } from "../core/refusal.ts";
import { count, shellWord } from "../core/text.ts";
import { viewOf } from "../core/channel/view.ts";
import { endSession } from "../shift/close.ts";
import { JOURNAL_DAMAGED } from "../store/channels.ts";
import { channelAnswer } from "./answers.ts";
import { channelField, defineVerb, type DaemonCall } from "./verb.ts";

const input = { channel: channelField };

/** Waits until a stopped channel's agents and gate are gone. */
export async function windDown({ factory, signal }: DaemonCall, id: string): Promise<Channel> {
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
    // When nothing can be recorded, as on a full disk, the spending must still stop.
    const endUnrecorded = (): Promise<unknown> =>
      Promise.allSettled(before.shifts.map((shift) => endSession(call.factory.context(id, call.signal), shift)));
    if (before.hold?.reason === JOURNAL_DAMAGED) {
      await endUnrecorded();
      return ok("killed", message, { channel: viewOf(before) }, before.hold.next);
    }
    try {
      if (!before.ending) call.factory.record(id, { type: "killed" });
    } catch (error) {
      await endUnrecorded();
      const cause = `Its agents were ended, but that could not be recorded, so they will start again once it can: ${messageOf(error)}`;
      refuse("not-recorded", cause, `df -h ${shellWord(call.home.root)}`, `wayari kill ${id}`);
    }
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
