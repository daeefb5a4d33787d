/** The simulated world between a green gate and a merge: reviewers, what a forge sends back, stacks and grants. */

import { hasSpareSeat } from "../../src/core/channel/admission.ts";
import { isGranted, nextUnderGrant } from "../../src/core/ship/grants.ts";
import { followerGates, provedRun, unmergedBlocker } from "../../src/core/ship/stacks.ts";
import { broken } from "./promises.ts";

const HOUR = 3_600_000;

const blockerOf = (world, { channel }) => world.jobs.find((other) => other.channel.id === channel.after);

/** What the daemon adds to a channel's observations. */
export function shippingSurroundings(world, job) {
  const all = world.jobs.map(({ channel }) => channel);
  return {
    hasSpareSeat: hasSpareSeat(job.channel, all, world.mostShifts),
    blocker: unmergedBlocker(job.channel) && blockerOf(world, job).channel,
    grantTurn: isGranted(job.channel, world.now()) && {
      channel: nextUnderGrant(all, world.now()),
      lastTriedAt: world.daemon.lastGrantTry,
    },
  };
}

/** Whether a commit changes how something looks is settled the first time that it is asked. */
export function isVisual(world, job, head) {
  job.visual ??= new Map();
  if (!job.visual.has(head)) job.visual.set(head, world.chance(0.3));
  return job.visual.get(head);
}

/** A reader's last calls to the shim. `job.read` keeps the truth: whether each commit that a seat read to the end was sound. */
export function handInReview(world, job, shift) {
  const { seat, startCommit } = shift;
  const isSound = !world.chance(job.blockingOdds);
  const finding = { path: "a", line: 1, severity: "blocking", text: "wrong", ...(seat === "critic" && { by: seat }) };
  if (!isSound) world.record(job, { type: "finding-filed", finding });
  world.note(`${seat === "critic" ? "critique" : "review"}: ${isSound ? "sound" : "blocking"}`);
  job.read.set(`${seat} ${startCommit}`, isSound);
  world.record(job, { type: "shift-ended", shift: shift.number, outcome: { kind: "reviewed", summary: null } });
}

export function inspection(world, job, head) {
  if (world.chance(0.15)) job.unclean.add(head);
  const surfaces = [{ name: "help", state: job.unclean.has(head) ? "changed" : "same", details: [] }];
  return { type: "inspected", head, inspection: { base: "", surfaces, missing: [], weakened: [], patch: head } };
}

/** Now and then a follower has taken in its blocker's newest work, and may have mended it. */
export function proofByFollower(world, job, { head, number }) {
  const all = world.jobs.map(({ channel }) => channel);
  const [proof] = followerGates(job.channel, head, all);
  if (!proof || !world.fault("proved by a follower", 0.5)) return null;
  job.proved.add(head);
  return provedRun({ number, head, stage: job.channel.stage }, proof.follower, proof.run);
}

/** What a poll may find on a ready pull request. */
export function troubleSeen(world, job) {
  if (job.channel.step !== "ready" || !world.fault("CI red", job.blockingOdds)) return null;
  const checks = [{ name: "unit", step: null, log: "", alsoOnTrunk: false }];
  return { type: "trouble-seen", head: job.channel.readyHead, trouble: { checks, conflict: null } };
}

export const GRANT_VERBS = {
  grant(world, job) {
    job.grantedUntil = world.now() + world.between(1, 8) * HOUR;
    world.record(job, { type: "granted", until: job.grantedUntil });
  },
  revoke(world, job) {
    if (isGranted(job.channel, world.now())) world.record(job, { type: "grant-ended", why: "revoked" });
    job.grantedUntil = 0;
  },
};

export function afterShippingEvent(world, job, event) {
  if (event.type === "said") job.grantedUntil = 0;
  if (event.type === "followed-up") {
    world.note("follow-up");
    job.followUps += 1;
    if (job.followUps > 3) broken(4, "a fourth follow-up began with no person asking");
  }
  if (event.start?.seat === "critic")
    world.note(
      `critic ${job.channel.shifts.filter(({ closed }) => !closed).length > 1 ? "beside" : "after"} the reviewer`,
    );
  if (event.type === "resumed") job.followUps = 0;
  if (event.type === "merge-ordered" && event.order.granted) {
    if (world.now() < world.daemon.lastGrantTry + world.timers.grant) broken(2, "a grant tried again before its turn");
    world.daemon.lastGrantTry = world.now();
  }
  if (event.type === "shift-started" && job.channel.after && !blockerOf(world, job).channel.readyHead)
    broken(4, "a follower spends before its blocker has shipped");
}

/** At the instant that the trunk moves. */
export function requireOrderKept(world, job, { head, granted }) {
  if (job.channel.after) {
    if (!blockerOf(world, job).pr?.mergedAs) broken(2, "a follower merged before its blocker");
    world.note("follower merged");
  }
  if (!granted) return;
  if (world.now() >= job.grantedUntil) broken(2, "a grant merged when it was not in force");
  if (!job.read.get(`reviewer ${head}`)) broken(2, "a grant merged a commit that no reviewer found sound");
  if (job.visual.get(head) && !job.read.get(`critic ${head}`))
    broken(2, "a grant merged a design that the Critic did not find sound");
  if (job.unclean.has(head)) broken(2, "a grant merged a change of behaviour");
  world.note("merged under a grant");
}
