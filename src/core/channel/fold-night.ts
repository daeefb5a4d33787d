/** The part of `fold` that follows an unattended run: clocks and caps, pauses, sleep, and a change of machine. */

import { allowanceFlags, type Allowance, type Overrun } from "../money/allowance.ts";
import type { Blocker } from "../ship/stacks.ts";
import type { Channel } from "./channel.ts";
import type { Stamped } from "./events.ts";
import { freshAttempts, standDown } from "./fold-steps.ts";
import { lastGatedStage, type Stage } from "./pipeline.ts";
import type { Pause } from "../money/quota.ts";

export interface NightState {
  /** Outlasts a hold and a kill. Only `arm` replaces it. */
  allowance: Allowance | null;
  ranOut: Overrun | null;
  pause: Pause | null;
  /** When it began to wait for its turn. */
  queuedAt: number | null;
  /** How long the machine slept while it had work to do. */
  sleptMs: number;
  /** By member, the checkpoint that a new worktree starts from. */
  restorable: Record<string, string>;
  /** Another machine has adopted it, so this one neither works it nor pushes it. */
  elsewhere: boolean;
  /** What the crew wrote down on the machines that had it before. */
  inherited: { plan: string | null; summaries: string[]; doubts: string[] } | null;
}

/** What a machine takes over from the remote. */
export interface Adoption {
  machine: string;
  head: string;
  /** Where each of the channel's branches stands on the remote. */
  pushed: Record<string, string>;
  stage: Stage;
  words: string[];
  inherited: NightState["inherited"];
  /** The members with work still to hand in. */
  due: string[];
  restorable: Record<string, string>;
  /** A cap that came along, under which nothing more may be spent. */
  spentElsewhere?: Allowance;
  /** The channel that it stacks on has merged. */
  blocker?: Blocker;
  pinnedModel?: string;
}

export type NightEvent =
  | { type: "ran-out"; cause: Overrun }
  | { type: "paused"; pause: Pause }
  | { type: "unpaused" }
  | { type: "slept"; ms: number }
  | { type: "adopted"; adoption: Adoption }
  | { type: "adopted-away" };

export function nightState(allowance: Allowance | null): NightState {
  return {
    allowance,
    ranOut: null,
    pause: null,
    queuedAt: null,
    sleptMs: 0,
    restorable: {},
    elsewhere: false,
    inherited: null,
  };
}

export function applyAllowance(channel: Channel, allowance: Allowance | null): void {
  if (channel.ranOut && /^(?:clock|cap)-/.test(channel.hold?.reason ?? "")) channel.hold = null;
  // The remote keeps a copy, for a machine that adopts the channel.
  if (allowance ?? channel.allowance) channel.pushesOwed += 1;
  channel.allowance = allowance;
  channel.ranOut = null;
}

export function applyNight(channel: Channel, event: Stamped<NightEvent>): void {
  switch (event.type) {
    case "ran-out":
      channel.ranOut = event.cause;
      channel.staffing = null;
      return standDown(channel, event.at);
    case "paused":
      channel.pause = event.pause;
      return standDown(channel, event.at);
    case "unpaused":
      channel.pause = null;
      return;
    case "slept":
      channel.sleptMs += event.ms;
      return;
    case "adopted":
      return applyAdoption(channel, event.adoption, event.at);
    case "adopted-away":
      channel.elsewhere = true;
      channel.mergeOrder = null;
      // If it comes back, it has work that the approval never covered.
      for (const request of channel.requests) delete request.merges;
      channel.staffing = null;
      channel.hold = {
        reason: "adopted-elsewhere",
        message: "Another machine has adopted it, so this one has stopped. What was done here is kept.",
        next: [
          `wayari archive ${channel.id}`,
          [`wayari adopt ${channel.id}`, ...allowanceFlags(channel.allowance)].join(" "),
        ],
      };
      return standDown(channel, event.at);
  }
}

function applyAdoption(channel: Channel, adoption: Adoption, at: number): void {
  const { machine, head, pushed, restorable, due, stage, inherited } = adoption;
  const isFinished = channel.members.length > 0 && due.length === 0;
  Object.assign(channel, {
    machine,
    head,
    pushed,
    restorable,
    inherited,
    elsewhere: false,
    hold: null,
    stopped: false,
    failure: null,
    readyHead: null,
    attempts: freshAttempts(),
    stage: stage === "ship" ? lastGatedStage(channel.pipeline) : stage,
    step: isFinished ? "assemble" : "prepare",
  } satisfies Partial<Channel>);
  channel.blocker = adoption.blocker ?? channel.blocker;
  channel.pinnedModel = adoption.pinnedModel ?? channel.pinnedModel;
  if (adoption.spentElsewhere) {
    applyAllowance(channel, adoption.spentElsewhere);
    channel.ranOut = "adopted";
  }
  const known = new Set(channel.words.map(({ text }) => text));
  for (const text of adoption.words) if (!known.has(text)) channel.words.push({ at, text });
  for (const member of channel.members) {
    member.due = due.includes(member.name);
    member.doneHead = null;
    member.handedIn = null;
    // With a commit to take in, `done` counts the work that the other machine committed.
    member.incoming = member.due ? [head] : [];
  }
}
