/** What `decide` may ask for. Each is safe to repeat, because it looks before it acts. */

import type { Channel, MergeOrder, TrunkOccasion } from "./channel.ts";
import type { ChannelEvent } from "./events.ts";
import type { Pause } from "../money/quota.ts";
import type { ReviewSeat } from "../ship/review.ts";

export type Effect =
  | { kind: "prepare" }
  | { kind: "scrub" }
  | { kind: "begin-shift"; member: string }
  | { kind: "begin-planning" | "begin-reading" }
  | { kind: "assemble" }
  | { kind: "gate"; number: number; head: string }
  | { kind: "publish" | "prove-findings"; head: string }
  | { kind: "begin-review"; head: string; seat: ReviewSeat }
  | { kind: "merge"; order: MergeOrder }
  | { kind: "launch" | "read-screen" | "type-words" | "remind" | "checkpoint" | "close-shift"; shift: number }
  | { kind: "gate-trunk"; occasion: TrunkOccasion }
  | { kind: "push" }
  | { kind: "report" }
  | { kind: "poll" };

/** Effects in one lane of a channel run one at a time; lanes run side by side. */
export function laneOf(effect: Effect): string {
  if ("shift" in effect) return `shift ${effect.shift}`;
  return isBackground(effect) ? effect.kind : "branch";
}

export function effectKey(effect: Effect): string {
  return JSON.stringify(effect);
}

/** Failures of these hold nothing: they are tried again at their own pace. */
export function isBackground({ kind }: Effect): boolean {
  return (
    kind === "gate-trunk" ||
    kind === "report" ||
    kind === "push" ||
    kind === "poll" ||
    kind === "checkpoint" ||
    kind === "read-screen"
  );
}

export interface Pane {
  exited: boolean;
  exitCode: number | null;
  /** The last hook, or the last output for an agent without hooks. */
  lastSignAt: number;
  /** Its hooks show a command that has begun and not ended. */
  busy?: boolean;
  /** Its worktree has been removed. */
  homeless?: boolean;
}

/** What the journal cannot know. */
export interface Observed {
  /** By shift number. A launched shift with no entry has lost its session. Null when tmux could not be asked. */
  panes: Record<number, Pane> | null;
  /** When each effect last finished in this daemon, by `effectKey`. */
  finishedAt: Record<string, number>;
  /** Silence before this moment is not the agent's: the daemon had not started, or the machine slept. */
  awakeSince: number;
  /** What keeps this channel from taking its turn. */
  blockedBy: string | null;
  /** The Critic may sit while the reviewer does. */
  hasSpareSeat?: boolean;
  /** The pause on the vendor that the channel is staffed from. */
  pause?: Pause | null;
  /** The channel that this one stacks on, until that is known to have merged. */
  blocker?: Pick<Channel, "readyHead" | "ending"> | null;
  /** For a channel with a grant: whose turn it is on this machine, and when any was last tried. */
  grantTurn?: { channel: string | null; lastTriedAt: number } | null;
}

export interface Decision {
  /** A fact that follows from the state alone. It is recorded, and the channel is decided again. */
  event: ChannelEvent | null;
  effects: Effect[];
  wakeAt: number | null;
}
