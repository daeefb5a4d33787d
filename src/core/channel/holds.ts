/** When a channel stops for a person, and what it tells them. */

import {
  failedGate,
  isTaken,
  lastShiftOf,
  nextRequestId,
  type Channel,
  type GateRun,
  type Setback,
  type Shift,
} from "./channel.ts";
import type { ChannelEvent } from "./events.ts";
import type { Refusal } from "../refusal.ts";
import { indented, lastLines, listed } from "../text.ts";
import { disputesOf, failedChecks, failedNames } from "../checks/verdict.ts";

const MOST_REDS = 3;
const MOST_STALLS = 4;
const MOST_LOSSES = 5;
const MOST_LIMITS = 24;
const MOST_CONFLICTS = 3;

/** How a shell reports a program that is missing or cannot run. */
const COULD_NOT_RUN = new Set([126, 127]);

function lastWords(shift: Shift | undefined): string {
  return shift?.lastOutput ? ` Its pane ended with:\n${indented(lastLines(shift.lastOutput, 8))}` : "";
}

/** The hold that a crew has earned, if any. */
export function holdOnWork(channel: Channel): Refusal | null {
  const { id } = channel;
  if (channel.members.every(({ due }) => !due)) {
    const reasons = channel.members.flatMap(({ name }) => {
      const outcome = lastShiftOf(channel, name)?.outcome;
      return outcome?.kind === "no-change" ? [`${name}: ${outcome.why}`] : [];
    });
    const message = `The crew says that nothing needs changing. ${reasons.join(" ")}`;
    return { reason: "no-change", message, next: [`wayari say ${id} "<what to do>"`, `wayari archive ${id}`] };
  }
  return holdOnAttempts(channel);
}

export function holdOnAttempts(channel: Channel): Refusal | null {
  const { id, attempts, failure } = channel;
  const next = [`wayari logs ${id}`, `wayari say ${id} "<what to do>"`, `wayari resume ${id}`];
  const last = channel.shifts.findLast(({ outcome }) => outcome);
  const gate = failedGate(channel);

  if (attempts.reds >= MOST_REDS) {
    const checks = gate ? ` The last one failed on ${listed(failedNames(gate))}.` : "";
    return { reason: "gate-red", message: `The gate went red ${attempts.reds} times.${checks}`, next };
  }
  if (failure?.kind === "conflict" && attempts.conflicts >= MOST_CONFLICTS + channel.members.length) {
    return {
      reason: "conflict",
      message: `The work keeps conflicting with ${failure.with} in ${listed(failure.paths)}.`,
      next,
    };
  }
  if (
    attempts.stalls > 0 &&
    last?.outcome?.kind === "exited" &&
    (!last.working || COULD_NOT_RUN.has(last.outcome.code ?? 0))
  ) {
    const message = `The agent ${last.agent} exited before it took up its task.${lastWords(last)}`;
    return { reason: "agent-failed", message, next: ["wayari doctor", `wayari resume ${id}`] };
  }
  if (attempts.stalls >= MOST_STALLS) {
    const message = `${attempts.stalls} shifts went silent or ended without saying done.${lastWords(last)}`;
    return { reason: "stalled", message, next };
  }
  if (attempts.losses >= MOST_LOSSES) {
    const message = `The crew's tmux sessions or worktrees vanished ${attempts.losses} times. Something on this machine is removing them.`;
    return { reason: "sessions-lost", message, next: ["wayari doctor", `wayari resume ${id}`] };
  }
  if (attempts.limits >= MOST_LIMITS) {
    const message = `${attempts.limits} shifts ended on a usage limit, and the work is still not done.${lastWords(last)}`;
    return { reason: "usage-limit", message, next: [`wayari cost ${id}`, `wayari resume ${id}`] };
  }
  return null;
}

export function repeatedFault({ id }: Channel, { effect, message, tries }: Setback): Refusal {
  return {
    reason: "fault",
    message: `The ${effect} step failed ${tries} times. ${message}`,
    next: ["wayari doctor", `wayari resume ${id}`],
  };
}

/** A hold that a person may lift by approving what `covers` names. */
export function heldForApproval(channel: Channel, act: string, covers: string[], hold: Refusal): ChannelEvent {
  const id = nextRequestId(channel);
  return {
    type: "held",
    hold: { ...hold, next: [...hold.next, `wayari approve ${id}`] },
    request: { id, act, covers, shift: null },
  };
}

/** False when all that failed is an edited command, fails at the base too, or is flaky. Such a gate spends no attempt. */
export function isBuildersToMend(run: GateRun): boolean {
  return (
    disputesOf(run).length === 0 && failedChecks(run).some(({ alreadyRed, flaky }) => !alreadyRed && !flaky?.length)
  );
}

export function holdAtGate(channel: Channel, run: GateRun): ChannelEvent {
  if (disputesOf(run).length > 0) return disputedCheck(channel, run);
  const { id, trunk } = channel;
  const flaky = failedChecks(run).flatMap((check) => check.flaky ?? []);
  const old = failedChecks(run)
    .filter(({ alreadyRed }) => alreadyRed)
    .map(({ name }) => name);
  const causes = [
    old.length > 0 &&
      `What fails in ${listed(old)} also fails on ${trunk.branch}, where the channel was cut, so this change is not the cause.`,
    flaky.length > 0 && `${listed(flaky)} failed, then passed on the same code.`,
  ];
  const mend = isTaken(channel) ? `wayari ship ${id}` : `wayari say ${id} "<what to mend>"`;
  const hold = {
    reason: old.length > 0 ? "already-red" : "flaky",
    message: causes.filter(Boolean).join(" "),
    next: [`wayari logs ${id}`, mend, `wayari resume ${id}`],
  };
  return { type: "held", hold };
}

function disputedCheck(channel: Channel, run: GateRun): ChannelEvent {
  const names = listed(failedChecks(run).map(({ name }) => name));
  return heldForApproval(channel, `change the command of ${names}`, disputesOf(run), {
    reason: "check-changed",
    message: `The branch changes the command of ${names}. Its own command passes and the trunk's fails, so a person must choose. Approving takes the branch's; denying counts as a red gate.`,
    next: [`wayari diff ${channel.id}`],
  });
}
