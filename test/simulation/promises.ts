/** The promises, checked against what truly happened in the world and never against what the rules believe. */

import { awaitsBlocker, needsRestack } from "../../src/core/ship/stacks.ts";
import { standingOf } from "../../src/core/channel/view.ts";

/** The most that one model call costs, in dollars or in percent of the week. */
export const DEAREST_CALL = 1;

/** Far above what the attempts allow between two acts of a person, and far below what a loop would reach. */
const MOST_SHIFTS_UNASKED = 80;

class Broken extends Error {
  constructor(promise, how) {
    super(`Promise ${promise}: ${how}`);
    this.promise = promise;
  }
}

export function broken(promise, how) {
  throw new Broken(promise, how);
}

const lacking = (wanted, ...sets) => [...wanted].filter((piece) => !sets.some((set) => set?.has(piece)));

export function requireLeaveToMerge(job, { head, granted }, result) {
  if (!granted && !job.pressed.has(head)) broken(2, "the trunk moved with no press on that commit");
  if (job.verdicts.get(result) !== "pass") broken(2, "the trunk moved to a tree that passed no gate");
}

/** Each seat may make one call past the end: the one in which the end is met. */
export function beforeCall(world, job, agent) {
  const { until, cap, spent } = job.allowed;
  const { ceiling } = world.plan;
  const ended =
    (until !== null && world.now() > until && "its clock") ||
    (cap !== null && spent >= cap && "its cap") ||
    (ceiling !== null && world.quota.week >= ceiling && "the ceiling");
  if (ended && agent.hasOverrun) broken(4, `a seat went on spending past ${ended}`);
  agent.hasOverrun = Boolean(ended);
}

export function afterCall(job, cost) {
  const { allowed, channel } = job;
  allowed.spent += cost;
  const seats = Math.max(channel.crew.length, channel.criticCalls.length > 0 ? 2 : 0);
  if (allowed.cap !== null && allowed.spent > allowed.cap + DEAREST_CALL * seats)
    broken(4, `${allowed.spent} was spent under a cap of ${allowed.cap}`);
}

export function afterEvent(world, job, event) {
  const { channel } = job;
  const { activity, next } = standingOf(channel);
  if (!activity || (!channel.ending && next.length === 0)) broken(6, "a channel names no next command");

  if (event.type === "shift-started") {
    if (channel.shifts.length - job.shiftsWhenAsked > MOST_SHIFTS_UNASKED) broken(4, "shifts start without end");
    const { member } = event.start;
    if (channel.shifts.filter((shift) => shift.member === member && !shift.closed).length > 1)
      broken(3, "two shifts share a worktree");
    const open = world.jobs.flatMap((other) => other.channel.shifts.filter(({ closed }) => !closed));
    if (open.length > Math.max(world.mostShifts, channel.crew.length)) broken(4, "more shifts are live than the limit");
    const tree = job.trees[member];
    if (tree && !tree.isRemoved && lacking(tree.saved, tree.committed, tree.dirty).length > 0)
      broken(3, "a shift starts without work that had been saved");
  }
  if (event.type === "shift-closed") {
    const tree = job.trees[channel.shifts[event.shift - 1].member];
    if (tree && !tree.isRemoved && lacking(tree.dirty, tree.saved).length > 0)
      broken(3, "a shift closed on unsaved work");
  }
  if (event.type === "readied" && channel.step === "ready") {
    if (job.handedIn.some(({ pieces }) => lacking(pieces, job.commits.get(event.head)).length > 0))
      broken(3, "the pull request lacks work that was handed in");
    if (!job.handedIn.some(({ heard }) => heard >= channel.words.length))
      broken(3, "it is ready, and no builder has answered the person's last words");
  }
}

/** Why a channel may rest as it is, or null when it should be moving. */
export function restOf({ channel, agents }) {
  const { state } = standingOf(channel);
  const open = channel.shifts.filter(({ closed }) => !closed);
  if (open.length > 0)
    return open.every(({ number, question }) => question && agents[number]?.isAlive) ? "asking" : null;
  if (state === "held") return `held: ${channel.hold.reason}`;
  if (state === "waiting" && awaitsBlocker(channel)) return "stacked";
  if (state === "idle") return channel.stopped ? "killed" : null;
  return ["ready", "merged", "archived"].includes(state) ? state : null;
}

export function inTheMorning(world) {
  const isAsking = world.jobs.some((job) => restOf(job) === "asking");
  for (const job of world.jobs) {
    const { channel, trees, pushed, pr } = job;
    // A channel may wait for a seat that one with a question holds.
    const rest = restOf(job) ?? (isAsking && channel.waitingFor ? "queued" : null);
    if (!rest) broken(6, `${channel.id} is still ${standingOf(channel).state}: ${standingOf(channel).activity}`);
    const blocker = world.jobs.find((other) => other.channel.id === channel.after)?.channel;
    if (rest === "stacked" && (blocker.readyHead || blocker.ending)) broken(6, "a follower never started");
    if (rest === "ready" && needsRestack(channel)) broken(6, "a follower never moved onto the trunk");
    if (pr?.mergedAs && !channel.ending) broken(6, "a merged pull request is not shown as merged");
    world.tally[`ended ${rest}`] = (world.tally[`ended ${rest}`] ?? 0) + 1;
    for (const tree of channel.ending ? [] : Object.values(trees)) {
      if (!tree.isRemoved && lacking(tree.dirty, tree.saved).length > 0) broken(3, "resting work has no checkpoint");
      if (lacking(tree.saved, pushed).length > 0) broken(3, "saved work never reached the remote");
    }
  }
}
