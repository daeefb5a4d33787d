/** Everything that can happen to a channel. These are stored, so a field's meaning never changes. */

import type { Allowance } from "../money/allowance.ts";
import type {
  Change,
  Failure,
  GateRun,
  MergeOrder,
  Opening,
  PullRequest,
  Request,
  ShiftOutcome,
  ShiftStart,
  Staffing,
  TrunkOccasion,
  Usage,
} from "./channel.ts";
import type { NightEvent } from "./fold-night.ts";
import type { ReadingEvent } from "./fold-reading.ts";
import type { ShipEvent } from "./fold-ship.ts";
import type { Refusal } from "../refusal.ts";

export type ShiftEvent = { shift: number } & (
  | { type: "shift-launched" }
  | { type: "shift-working" }
  | { type: "shift-asked"; question: string; own?: true }
  | { type: "shift-idle" }
  | { type: "shift-reminded" }
  | { type: "turn-failed"; message: string }
  | { type: "turn-recovered" }
  | { type: "shift-limited" }
  | { type: "words-typed"; words: number }
  | { type: "words-received"; words: number }
  | { type: "shift-ended"; outcome: ShiftOutcome }
  | { type: "shift-closed"; lastOutput: string; usage: Usage | null }
);

export type ChannelEvent =
  | { type: "opened"; opening: Opening; staffing: Staffing | null; allowance?: Allowance | null }
  | { type: "prepared"; head: string }
  /** With no `allowance`, the clock and the cap stay as they were. */
  | { type: "armed"; staffing: Staffing; allowance?: Allowance | null }
  | NightEvent
  | ShipEvent
  | ReadingEvent
  | { type: "killed" }
  | { type: "queued"; waitingFor: string }
  | { type: "admitted" }
  | { type: "held"; hold: Refusal; request?: Omit<Request, "answer"> }
  | { type: "resumed" }
  | { type: "requested"; request: Omit<Request, "answer"> }
  | { type: "answered"; request: string; approved: boolean; by?: string }
  | { type: "said"; text: string }
  | { type: "setback"; effect: string; message: string; notBefore?: number }
  | { type: "shift-started"; start: ShiftStart }
  | ShiftEvent
  | { type: "checkpointed"; member: string; commit: string; leftOut: string[] }
  | { type: "scrubbed"; kept: string[]; heads: Record<string, string>; head: string }
  | { type: "ship-asked"; full: boolean; heads: Record<string, string>; reviewer?: Staffing }
  | { type: "handed-in"; member: string; from: string; commit: string }
  | { type: "assembled"; head: string; change: Change }
  | { type: "sent-back"; failure: Failure; member: string | null; incoming: string; head: string }
  | { type: "gated"; run: GateRun }
  | { type: "pushed"; branches: Record<string, string> }
  | { type: "caught-up"; upTo: number }
  | { type: "overtaken" }
  | { type: "push-failed"; message: string }
  | { type: "pr-seen"; pr: PullRequest }
  | { type: "readied"; head: string }
  | { type: "merge-ordered"; order: Omit<MergeOrder, "number">; request?: string }
  | { type: "merge-refused"; refusal: Refusal }
  | { type: "merged"; head: string; commit: string }
  | { type: "trunk-gated"; occasion: TrunkOccasion }
  | { type: "archived" }
  | { type: "cleaned" };

export type Stamped<Event> = Event & { at: number };
