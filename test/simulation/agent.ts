/** A simulated agent and its vendor. It spends, edits, commits and hands in, and goes wrong in every known way. */

import { wordsLabel } from "../../src/shift/signals.ts";
import { afterCall, beforeCall, DEAREST_CALL } from "./promises.ts";
import { handInReview } from "./shipping.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export function commit(job, pieces) {
  const name = `commit of ${[...pieces].toSorted((a, b) => a - b).join(" ")}`;
  job.commits.set(name, new Set(pieces));
  return name;
}

function hook(world, job, agent, signal) {
  if (world.fault("hook lost", 0.03)) return;
  agent.lastSignAt = world.now();
  agent.busy = Boolean(signal.began);
  world.post(job, agent, signal);
  if (world.fault("hook repeated", 0.03)) world.post(job, agent, signal);
}

function goOn(world, job, agent, ms = world.between(MINUTE / 2, 6 * MINUTE)) {
  agent.isInTurn = true;
  world.after(ms, () => agent.isAlive && call(world, job, agent));
}

export function launchAgent(world, job, shift) {
  const agent = {
    shift,
    tree: shift.seat === "builder" ? job.trees[shift.member] : null,
    isAlive: true,
    hasPane: true,
    lastSignAt: world.now(),
    inbox: [],
    usage: job.agents[shift.number]?.usage ?? null,
    readings: [],
    heard: shift.wordsCarried,
    callsLeft: world.between(1, job.mostCalls),
  };
  job.agents[shift.number] = agent;
  world.after(1000, () => agent.isAlive && type(world, job, agent, null));
}

/** Types a prompt, which is the person's message of that number or else Wayari's own. False when nobody is there. */
export function type(world, job, agent, words) {
  if (!agent?.isAlive) return false;
  if (agent.isHung || agent.hasHandedIn) return true;
  if (words) agent.heard = Math.max(agent.heard, words);
  hook(world, job, agent, { kind: "prompted", prompt: words ? wordsLabel(words) : "" });
  if (!agent.isInTurn) goOn(world, job, agent);
  return true;
}

/** The signal by which the vendor turns a call down, if it does. */
function refusal(world) {
  const { vendor, quota } = world;
  if (vendor.signedOut) return { kind: "blocked", reason: "agent-signed-out", message: "signed out", fix: ["sign in"] };
  if (world.elapsed < vendor.downUntil) return { kind: "turn-failed", message: "overloaded" };
  if (world.plan.name === "api") return null;
  if (world.now() >= quota.resetsAt) Object.assign(quota, { used: 0, resetsAt: world.now() + 5 * HOUR });
  if (world.now() >= quota.weekResetsAt) Object.assign(quota, { week: 0, weekResetsAt: world.now() + 168 * HOUR });
  const reading = { at: world.now(), window: "short", used: 100, resetsAt: quota.resetsAt };
  return quota.used >= 100 ? { kind: "limited", readings: [reading] } : null;
}

function spend(world, job, agent) {
  const { quota } = world;
  const cost = world.random() * DEAREST_CALL;
  const { calls = 0, dollars = 0, share = 0 } = agent.usage ?? {};
  agent.usage = { calls: calls + 1, dollars: dollars + cost, share: share + cost };
  if (world.plan.name !== "api") {
    quota.used += cost * 6;
    quota.week += cost;
    agent.readings = [
      { at: world.now(), window: "short", used: quota.used, resetsAt: quota.resetsAt },
      { at: world.now(), window: "week", used: quota.week, resetsAt: quota.weekResetsAt },
    ];
  }
  afterCall(job, cost);
}

function handIn(world, job, agent) {
  const { shift, tree, heard } = agent;
  const outcome = tree ? { kind: "done", head: commit(job, tree.committed) } : { kind: "planned", plan: "a plan" };
  agent.hasHandedIn = true;
  agent.isInTurn = false;
  world.post(job, agent, () => {
    if (shift.outcome) return;
    if (shift.seat === "reviewer" || shift.seat === "critic") return handInReview(world, job, shift);
    if (tree) job.handedIn.push({ pieces: job.commits.get(outcome.head), heard });
    world.record(job, { type: "shift-ended", shift: shift.number, outcome });
  });
}

function call(world, job, agent) {
  const endTurn = (signal) => {
    agent.isInTurn = false;
    hook(world, job, agent, signal);
  };
  const refused = refusal(world);
  if (refused) {
    world.note(`vendor: ${refused.reason ?? refused.kind}`);
    return endTurn(refused);
  }
  beforeCall(world, job, agent);
  spend(world, job, agent);
  world.wardenLooks();
  if (!agent.isAlive) return;

  const { tree } = agent;
  agent.callsLeft -= 1;
  if (tree && !tree.isRemoved) {
    tree.dirty.add((job.pieces += 1));
    if (agent.callsLeft <= 0 || world.chance(0.3)) {
      for (const piece of tree.dirty) for (const set of [tree.committed, tree.saved]) set.add(piece);
      tree.dirty.clear();
    }
  }
  hook(world, job, agent, { kind: "working" });
  if (world.fault("agent hung", job.badOdds)) agent.isHung = true;
  else if (world.fault("agent died", job.badOdds)) {
    agent.isAlive = false;
    world.wake(job);
  } else if (world.fault("turn ended early", job.badOdds * 2)) endTurn({ kind: "turn-ended" });
  else if (world.fault("prompt opened", 0.003)) endTurn({ kind: "asking", question: "may it?" });
  else if (world.fault("long command", 0.02)) {
    hook(world, job, agent, { kind: "working", began: "command" });
    goOn(world, job, agent, world.between(30 * MINUTE, 3 * HOUR));
  } else if (agent.callsLeft > 0 || tree?.isRemoved) goOn(world, job, agent);
  else handIn(world, job, agent);
}
