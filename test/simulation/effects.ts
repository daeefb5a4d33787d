/**
 * What each effect does to the simulated world, in the order that the real one does it.
 *
 * To add one, write a generator under its kind: `yield` the milliseconds that a step takes, and return a message to fail.
 * A piece of work is a number. A tree is a member's worktree, and a commit is a name for a set of pieces.
 */

import { mayFollowUp } from "../../src/core/ship/follow-ups.ts";
import { isGranted } from "../../src/core/ship/grants.ts";
import { awaitsReview, reviewCut } from "../../src/core/ship/review.ts";
import { hasPassed, unmergedBlocker } from "../../src/core/ship/stacks.ts";
import { isGreen } from "../../src/core/checks/verdict.ts";
import { commit, launchAgent, type } from "./agent.ts";
import { broken, requireLeaveToMerge } from "./promises.ts";
import { inspection, isVisual, proofByFollower, requireOrderKept, troubleSeen } from "./shipping.ts";

const SECOND = 1000;

function* checkpoint({ job, record }, member) {
  const tree = job.trees[member];
  if (!tree || tree.isRemoved || tree.dirty.size === 0) return;
  const saved = commit(job, [...tree.committed, ...tree.dirty]);
  if (job.channel.checkpoints.findLast((last) => last.member === member)?.commit === saved) return;
  yield SECOND;
  record({ type: "checkpointed", member, commit: saved, leftOut: [] });
  for (const piece of job.commits.get(saved)) tree.saved.add(piece);
}

/** A commit's verdict is settled the first time that it is gated. */
function gateRun(world, job, head, number, stage) {
  if (!job.verdicts.has(head)) job.verdicts.set(head, world.chance(job.redOdds) ? "fail" : "pass");
  const checks = ["typecheck", "build", "tests"].map((name) => ({ name, verdict: job.verdicts.get(head), output: "" }));
  return { number, stage, head, checks, ms: 1 };
}

function started({ channel, record }, start) {
  const common = { agent: "claude", model: "haiku", routing: "", hooks: true, startCommit: "" };
  const number = channel.shifts.length + 1;
  record({ type: "shift-started", start: { ...common, number, wordsCarried: channel.words.length, ...start } });
}

export const EFFECTS = {
  *prepare({ world, record }) {
    yield 2 * SECOND;
    if (world.fault("effect failed", 0.05)) return "git failed";
    record({ type: "prepared", head: "cut" });
  },

  *"begin-shift"(context) {
    const { world, job, channel, effect, run } = context;
    const tree = (job.trees[effect.member] ??= { committed: new Set(), dirty: new Set(), saved: new Set() });
    if (tree.isRemoved) {
      const restored = job.commits.get(channel.restorable[effect.member]) ?? [];
      tree.dirty = new Set([...restored].filter((piece) => !tree.committed.has(piece)));
      tree.isRemoved = false;
    }
    yield 5 * SECOND;
    if (world.fault("effect failed", 0.03)) return "git failed";
    if (!run.isUnwanted) started(context, { member: effect.member, seat: "builder" });
  },

  *"begin-planning"(context) {
    yield 5 * SECOND;
    if (!context.run.isUnwanted) started(context, { member: "planner", seat: "planner", checkout: "reading" });
  },

  *"begin-review"(context) {
    const { world, job, channel, run, record } = context;
    const { head, seat } = context.effect;
    if (seat === "reviewer" && isVisual(world, job, head) && !channel.criticCalls.includes(head))
      record({ type: "critic-called", head });
    yield (seat === "critic" ? 60 : 5) * SECOND;
    if (run.isUnwanted) return;
    if (world.fault("effect failed", 0.03)) return record(reviewCut(seat, "git failed"));
    started(context, { member: seat, seat, checkout: "reading", startCommit: head });
  },

  *launch({ world, job, channel, effect: { shift }, record }) {
    if (world.fault("effect failed", 0.02)) return "tmux failed";
    if (!job.agents[shift]?.hasPane) launchAgent(world, job, channel.shifts[shift - 1]);
    yield 50;
    record({ type: "shift-launched", shift });
  },

  *"read-screen"({ channel, effect: { shift }, run, record }) {
    yield 20 * SECOND;
    if (!run.isUnwanted && !channel.shifts[shift - 1].question)
      record({ type: "shift-asked", shift, question: "it has not started" });
  },

  *"type-words"({ world, job, channel, effect: { shift }, record }) {
    const words = channel.shifts[shift - 1].wordsTyped + 1;
    if (!type(world, job, job.agents[shift], words)) return;
    yield 600;
    record({ type: "words-typed", shift, words });
  },

  *remind({ world, job, effect: { shift }, record }) {
    record({ type: "shift-reminded", shift });
    yield 600;
    type(world, job, job.agents[shift], null);
  },

  checkpoint: (context) => checkpoint(context, context.channel.shifts[context.effect.shift - 1].member),

  *"close-shift"(context) {
    const { world, job, channel, effect, record } = context;
    const agent = job.agents[effect.shift];
    if (world.fault("effect failed", 0.02)) return "tmux failed";
    if (agent) Object.assign(agent, { isAlive: false, hasPane: false });
    yield 100;
    yield* checkpoint(context, channel.shifts[effect.shift - 1].member);
    world.quota.readings.push(...(agent?.readings ?? []));
    record({ type: "shift-closed", shift: effect.shift, lastOutput: "", usage: agent?.usage ?? null });
  },

  *assemble({ world, job, channel, record }) {
    const parts = [channel.head, ...channel.members.map(({ doneHead }) => doneHead)];
    const [first] = channel.members;
    const stacked = unmergedBlocker(channel) !== null;
    yield 3 * SECOND;
    if (world.fault("forge fault", 0.05)) return "the forge is down";
    if (channel.members.length > 1 && world.chance(0.1)) {
      const failure = { kind: "conflict", with: "the rest", commit: "cut", paths: ["a"] };
      return record({ type: "sent-back", failure, member: first.name, incoming: "cut", head: channel.head });
    }
    const head = commit(job, new Set(parts.flatMap((part) => [...(job.commits.get(part) ?? [])])));
    record({ type: "assembled", head, change: { stacked } });
  },

  *gate({ world, job, channel, effect: { head, number }, run, record }) {
    const { stage } = channel;
    const proved = proofByFollower(world, job, { head, number });
    if (proved) return record({ type: "gated", run: proved });
    yield world.between(SECOND, 600 * SECOND);
    if (!run.isUnwanted) record({ type: "gated", run: gateRun(world, job, head, number, stage) });
  },

  *publish({ world, job, channel, effect: { head }, run, record }) {
    const isForReview = awaitsReview(channel);
    if (isForReview && channel.readyHead) return record({ type: "review-opened", head });
    if (!isForReview) record(inspection(world, job, head));
    yield SECOND;
    if (world.fault("forge fault", 0.1)) return "the forge is down";
    if (run.isUnwanted) return;
    if (job.verdicts.get(head) !== "pass" && !job.proved.has(head))
      broken(2, "a pull request was offered at a commit that passed no gate");
    job.pr = { head, mergedAs: job.pr?.mergedAs ?? null };
    yield SECOND;
    if (world.fault("forge fault", 0.05)) return "the forge's answer was lost";
    record({ type: "pr-seen", pr: { number: 1, url: "pr", draft: isForReview } });
    if (isForReview) return record({ type: "review-opened", head });
    yield SECOND;
    record({ type: "readied", head });
  },

  *merge({ world, job, channel, effect: { order }, run, record }) {
    const refused = (reason) =>
      record({ type: "merge-refused", refusal: { reason, message: reason, next: ["merge"] } });
    // A grant is left to the core's rule, so that the promise below tests that.
    if (!order.granted && unmergedBlocker(channel)) return refused("blocker-unmerged");
    while (!job.pr.mergedAs) {
      yield SECOND;
      if (run.isUnwanted) return;
      if (world.fault("forge fault", 0.1)) return refused("fault");
      if (job.pr.head !== order.head) return refused("head-moved");
      const result = world.trunk === 0 ? order.head : `${order.head} on trunk ${world.trunk}`;
      if (hasPassed(job.channel, result)) {
        if (order.granted && !isGranted(channel, world.now())) return refused("grant-ended");
        requireLeaveToMerge(job, order, result);
        requireOrderKept(world, job, order);
        world.trunk += 1;
        job.pr.mergedAs = result;
        break;
      }
      yield 60 * SECOND;
      const gate = gateRun(world, job, result, order.number, "merge");
      record({ type: "gated", run: gate });
      if (isGreen(gate)) continue;
      const back = { failure: { kind: "red", gate: order.number }, member: channel.members[0].name, incoming: "cut" };
      if (channel.step === "ready" && (!order.granted || mayFollowUp(channel, world.now())))
        record({ type: "sent-back", ...back, head: channel.head });
      return refused("gate-red");
    }
    yield SECOND;
    if (world.fault("forge fault", 0.1)) return refused("not-merged");
    record({ type: "merged", head: order.head, commit: job.pr.mergedAs });
  },

  *"gate-trunk"({ effect: { occasion }, run, record }) {
    yield 60 * SECOND;
    if (!run.isUnwanted) record({ type: "trunk-gated", occasion });
  },

  *push({ world, job, channel, record }) {
    const owed = channel.pushesOwed;
    const pieces = Object.values(job.trees).flatMap(({ saved }) => [...saved]);
    yield SECOND;
    if (world.fault("push refused", 0.1)) return record({ type: "push-failed", message: "refused" });
    for (const piece of pieces) job.pushed.add(piece);
    if (owed > channel.pushesMade) record({ type: "caught-up", upTo: owed });
  },

  *poll({ world, job, run, record }) {
    yield SECOND;
    if (world.fault("forge fault", 0.1) || run.isUnwanted) return;
    const trouble = !job.pr.mergedAs && troubleSeen(world, job);
    if (trouble) record(trouble);
    if (!job.pr.mergedAs) return;
    record({ type: "merged", head: job.pr.head, commit: job.pr.mergedAs });
  },
};
