/** A channel as scripts and people see it. */

import { goOnLine, type Allowance } from "../money/allowance.ts";
import { failedGate, isTaken, liveShifts, openRequests, type Channel } from "./channel.ts";
import { readingStanding } from "./decide-reading.ts";
import { followUpCause } from "../ship/follow-ups.ts";
import { channelBranch, memberBranch } from "../names.ts";
import { pauseSentence, type Pause } from "../money/quota.ts";
import type { Refusal } from "../refusal.ts";
import { sittingReviewers, type ReviewSeat } from "../ship/review.ts";
import { awaitsBlocker } from "../ship/stacks.ts";
import { listed, shellLine, shellWord, short } from "../text.ts";
import { failedNames } from "../checks/verdict.ts";

export type ChannelState =
  | "idle"
  | "waiting"
  | "building"
  | "gating"
  | "reviewing"
  | "ready"
  | "paused"
  | "held"
  | "merged"
  | "archived";

export interface Standing {
  state: ChannelState;
  /** What it is doing, or what it waits for. */
  activity: string;
  next: string[];
}

export interface ChannelView extends Standing {
  id: string;
  goal: string;
  stage: string;
  repo: string;
  branch: string;
  checkout: string;
  head: string;
  readyHead: string | null;
  hold: Refusal | null;
  pr: Channel["pr"];
  members: { name: string; branch: string; worktree: string }[];
  allowance: Allowance | null;
  pause: Pause | null;
  sleptMs: number;
  /** Why the last push failed. It holds nothing, and is tried again. */
  pushFault: Refusal | null;
  changedAt: number;
}

/** With no daemon nothing advances, and only the shifts whose panes still run are at work. */
export interface Unattended {
  runningShifts: ReadonlySet<number>;
}

export function viewOf(channel: Channel, unattended: Unattended | null = null): ChannelView {
  const { id, goal, stage, checkout, head, readyHead, hold, pr, changedAt } = channel;
  const standing = standingOf(channel);
  return {
    id,
    goal,
    ...(unattended ? withoutDaemon(channel, standing, unattended) : standing),
    stage: channel.kind ?? stage,
    repo: channel.repository.root,
    branch: channelBranch(id),
    checkout,
    head,
    readyHead,
    hold,
    pr,
    members: channel.members.map(({ name, worktree }) => ({ name, branch: memberBranch(id, name), worktree })),
    allowance: channel.allowance,
    pause: channel.pause,
    sleptMs: channel.sleptMs,
    pushFault: pushFaultOf(channel),
    changedAt,
  };
}

function pushFaultOf({ id, pushError, ending, repository, trunk }: Channel): Refusal | null {
  if (!pushError || ending) return null;
  const line = shellLine(["git", "-C", repository.root, "push", "--dry-run", trunk.remote ?? "", channelBranch(id)]);
  return { reason: "push-failed", message: pushError, next: [line] };
}

function withoutDaemon(channel: Channel, standing: Standing, { runningShifts }: Unattended): Standing {
  if (!["building", "gating", "reviewing", "waiting", "paused"].includes(standing.state)) return standing;
  const next = ["wayari serve --detach"];
  return channel.pause || liveShifts(channel).some(({ number }) => runningShifts.has(number))
    ? { ...standing, activity: `${standing.activity}; no daemon is running`, next }
    : { state: "waiting", activity: "waits for the daemon, which is not running", next };
}

const READERS: Record<ReviewSeat, string> = { reviewer: "a reviewer reads", critic: "the Critic looks at" };

export function standingOf(channel: Channel): Standing {
  const { id, ending, hold, setback, trunk } = channel;
  const watch = [`wayari open ${id}`];
  if (ending?.kind === "merged") {
    return {
      state: "merged",
      activity: `merged into ${trunk.branch} as ${short(ending.commit)}`,
      next: channel.cleaned ? [] : ["wayari clean"],
    };
  }
  if (ending)
    return {
      state: "archived",
      activity: `archived; its ${channel.kind ? "record is" : "branches and worktrees are"} kept`,
      next: [],
    };
  if (channel.mergeOrder) return { state: "gating", activity: `merging into ${trunk.branch}`, next: watch };
  if (hold) return { state: "held", activity: hold.message, next: hold.next };
  const reading = channel.kind && readingStanding(channel);
  if (reading) return reading;
  if (channel.step === "ready") {
    return { state: "ready", activity: "passed its gate and waits for your merge", next: [`wayari review ${id}`] };
  }
  if (channel.stopped) {
    return {
      state: "idle",
      activity: "stopped; its work is kept",
      next: [isTaken(channel) ? `wayari resume ${id}` : goOnLine(channel)],
    };
  }
  if (channel.pause) return { state: "paused", activity: pauseSentence(channel.pause), next: ["wayari plan"] };
  if (setback)
    return { state: "waiting", activity: `will try the ${setback.effect} step again: ${setback.message}`, next: watch };
  if (channel.waitingFor) return { state: "waiting", activity: `waits for ${channel.waitingFor}`, next: watch };

  switch (channel.step) {
    case "prepare":
      if (awaitsBlocker(channel))
        return {
          state: "waiting",
          activity: `waits for ${channel.after} to ship`,
          next: [`wayari status ${channel.after}`],
        };
      return { state: "waiting", activity: "waits for its checkout to be set up", next: watch };
    case "work":
      return channel.staffing ? crewStanding(channel) : unarmedStanding(channel);
    case "assemble":
      return { state: "gating", activity: "assembling the work", next: watch };
    case "gate":
      return { state: "gating", activity: `the gate is checking ${short(channel.head)}`, next: watch };
    case "publish": {
      const sitting = sittingReviewers(channel);
      const readers = Object.entries(READERS).flatMap(([seat, words]) =>
        channel.reviewTurns[seat as ReviewSeat] === "open" || sitting.some((shift) => shift.seat === seat) ? words : [],
      );
      if (readers.length > 0)
        return {
          state: "reviewing",
          activity: `passed its gate; ${listed(readers)} ${short(channel.head)}`,
          next: watch,
        };
      return { state: "gating", activity: "passed its gate; opening the pull request", next: watch };
    }
  }
}

function crewStanding(channel: Channel): Standing {
  const { id } = channel;
  const live = liveShifts(channel);
  const asking = live.find(({ question }) => question);
  if (asking) {
    const request = openRequests(channel).find(({ shift }) => shift === asking.number);
    const next = request
      ? [`wayari approve ${request.id}`, `wayari deny ${request.id}`]
      : [asking.asks ? `wayari say ${id} "<your answer>"` : `wayari attach ${id} ${asking.member}`];
    return { state: "waiting", activity: `${asking.member} waits for you: ${asking.question}`, next };
  }
  const cutOff = live.find(({ outage }) => outage !== null);
  if (cutOff) {
    const activity = `${cutOff.member} waits for ${cutOff.agent} to answer again, and keeps trying: ${cutOff.outage}`;
    return { state: "waiting", activity, next: [`wayari open ${id}`] };
  }
  const working = live.filter((shift) => shift.working).map(({ member, model }) => `${member} on ${model}`);
  const activity = working.length > 0 ? `${listed(working)} at work` : "starting a shift";
  const failure = failureSentence(channel);
  return {
    state: "building",
    activity: failure ? `${activity}, after ${failure}` : activity,
    next: [`wayari open ${id}`],
  };
}

function unarmedStanding(channel: Channel): Standing {
  const { id, failure } = channel;
  if (channel.ranOut)
    return { state: "waiting", activity: "waits for its crew's work to be saved", next: [`wayari open ${id}`] };
  const sentence = failureSentence(channel);
  if (!isTaken(channel)) return { state: "idle", activity: sentence ?? "not armed", next: [goOnLine(channel)] };
  const mend = failure?.kind === "conflict" ? [`git -C ${shellWord(channel.checkout)} merge ${failure.commit}`] : [];
  return { state: "idle", activity: sentence ?? "yours to work in", next: [...mend, `wayari ship ${id}`] };
}

export function failureSentence(channel: Channel): string | null {
  const { failure, following, followUps } = channel;
  const followUp = following && !failure && followUps.at(-1);
  if (followUp) return followUpCause(followUp);
  if (failure?.kind === "conflict") return `a conflict with ${failure.with} in ${listed(failure.paths)}`;
  const gate = failedGate(channel);
  return gate ? `a red gate on ${listed(failedNames(gate))}` : null;
}
