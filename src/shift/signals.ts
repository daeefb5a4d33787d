import type { Signal } from "../agents/agent.ts";
import type { Channel, Shift } from "../core/channel.ts";
import type { ChannelEvent } from "../core/events.ts";

/** Starts every message typed into a pane, so that none is read as a slash or shell command, and names its receipt. */
export const wordsLabel = (number: number): string => `[Message ${number} from the person]`;

const RECEIPT = /\[Message (\d+) from the person\]/g;

/** What a hook adds to the journal. Most add nothing: that an agent is alive shows in its inbox's time. */
export function eventsOf(signal: Signal, channel: Channel, shift: Shift): ChannelEvent[] {
  const { number } = shift;
  const working: ChannelEvent[] =
    !shift.working || shift.idle || shift.question ? [{ type: "shift-working", shift: number }] : [];
  switch (signal.kind) {
    case "working":
      return working;
    case "prompted": {
      const words = Math.max(0, ...[...signal.prompt.matchAll(RECEIPT)].map(([, received]) => Number(received)));
      const isReceipt = words > shift.wordsReceived && words <= channel.words.length;
      return isReceipt ? [...working, { type: "words-received", shift: number, words }] : working;
    }
    case "turn-ended":
      return shift.idle ? [] : [{ type: "shift-idle", shift: number }];
    case "asking":
      return [{ type: "shift-asked", shift: number, question: signal.question }];
    case "blocked":
      return [
        {
          type: "held",
          hold: {
            reason: signal.reason,
            message: signal.message,
            next: [...signal.fix, `wayari resume ${channel.id}`],
          },
        },
      ];
  }
}
