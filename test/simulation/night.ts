/** One seeded night: channels are armed, eight rough hours pass, and then everything must come to rest. */

import { overrun } from "../../src/core/money/allowance.ts";
import { unitOf } from "../../src/core/money/spend.ts";
import { hasWork } from "../../src/core/money/watch.ts";
import { openedChannel, STAFFING } from "../support/channels.ts";
import { inTheMorning, restOf } from "./promises.ts";
import { GRANT_VERBS } from "./shipping.ts";
import { HOUR, MINUTE, RULES, World } from "./world.ts";

const ROUGH = 8 * HOUR;
/** Outlasts a pause on the week's quota. */
const LONGEST = 240 * HOUR;
/** Long enough for a last push, a last poll and a checkpoint, after the clock was set back. */
const SETTLING = 9 * HOUR;

function allowanceFor(world, job) {
  const until = world.chance(0.4) ? world.now() + world.between(10 * MINUTE, 6 * HOUR) : null;
  const amount = world.chance(0.4) ? world.between(1, 12) : null;
  const unit = unitOf(world.plan);
  const { shifts } = job.channel;
  const fromShift = shifts.find(({ closed }) => !closed)?.number ?? shifts.length + 1;
  const spentBefore = shifts
    .slice(fromShift - 1)
    .reduce((sum, { number }) => sum + (job.agents[number]?.usage?.[unit] ?? 0), 0);
  job.allowed = { until, cap: amount, spent: 0 };
  for (const agent of job.agents) if (agent) agent.hasOverrun = false;
  if (until) world.after(until - world.now(), () => world.wardenLooks());
  return until || amount
    ? { since: world.now(), until, cap: amount && { unit, amount, fromShift, spentBefore } }
    : null;
}

function openJob(world, number, serial) {
  const crew = Array.from({ length: world.pick([1, 1, 1, 2, 3]) }, (_, index) => ({ name: `builder-${index + 1}` }));
  const trunk = { branch: "main", remote: "origin", forge: { kind: "local" } };
  const job = {
    channel: openedChannel({
      id: `goal-${number}`,
      crew,
      serial,
      trunk,
      ...(number > 0 && world.chance(0.25) && { after: `goal-${world.between(0, number - 1)}`, awaitsCut: true }),
      pipeline: world.chance(0.2) ? "full" : "small",
    }),
    events: 0,
    agents: [],
    trees: {},
    pieces: 0,
    commits: new Map(),
    verdicts: new Map(),
    handedIn: [],
    pushed: new Set(),
    pressed: new Set(),
    pr: null,
    read: new Map(),
    unclean: new Set(),
    proved: new Set(),
    grantedUntil: 0,
    followUps: 0,
    blockingOdds: world.pick([0, 0, 0.3, 1]),
    shiftsWhenAsked: 0,
    mostCalls: world.pick([3, 8, 20]),
    redOdds: world.pick([0, 0.3, 0.9]),
    badOdds: world.pick([0, 0.02, 0.3]),
  };
  job.channel.allowance = allowanceFor(world, job);
  return job;
}

/** What a person may do to a channel, as the verbs record it. */
const VERBS = {
  ...GRANT_VERBS,
  say: (world, job) => world.record(job, { type: "said", text: "a change" }),
  kill: (world, job) => world.record(job, { type: "killed" }),
  archive: (world, job) => world.chance(0.3) && world.record(job, { type: "archived" }),
  arm(world, job) {
    const wasSignedOut = job.channel.hold?.reason === "agent-signed-out";
    if (world.vendor.signedOut) return;
    world.record(job, { type: "armed", staffing: STAFFING, allowance: allowanceFor(world, job) });
    if (wasSignedOut) world.record(job, { type: "resumed" });
  },
  resume(world, job) {
    const { channel } = job;
    if (channel.ranOut || (channel.step === "work" && overrun(channel, world.now()))) return;
    if (!channel.hold && !channel.stopped && !channel.setback) return;
    world.record(job, { type: "armed", staffing: STAFFING });
    world.record(job, { type: "resumed" });
  },
  merge(world, job) {
    const { readyHead: head, mergeOrder } = job.channel;
    if (!head || mergeOrder) return;
    job.pressed.add(head);
    world.record(job, { type: "merge-ordered", order: { head, onLocalGate: false } });
  },
};

function endAgents(world) {
  for (const agent of world.jobs.flatMap(({ agents }) => agents))
    if (agent) Object.assign(agent, { isAlive: false, hasPane: false });
}

function moveClock(world, ms) {
  world.skew += ms;
  // The warden's tick is seconds, where a model call is minutes.
  world.wardenLooks();
  for (const { allowed } of world.jobs)
    if (allowed.until) world.after(allowed.until - world.now(), () => world.wardenLooks());
  if (ms < 0 || !world.daemon) return;
  world.daemon.awakeSince = world.now();
  for (const job of world.jobs) {
    if (hasWork(job.channel)) world.record(job, { type: "slept", ms });
    world.wake(job);
  }
}

/** What may befall the machine. */
const MISHAPS = {
  sleep: (world) => moveClock(world, world.between(MINUTE, 6 * HOUR)),
  "clock set back": (world) => moveClock(world, -world.between(MINUTE, HOUR)),
  "tmux killed": endAgents,
  reboot(world) {
    endAgents(world);
    world.crash();
  },
  "worktree removed"(world) {
    const tree = world.pick(Object.values(world.pick(world.jobs).trees));
    if (tree) Object.assign(tree, { isRemoved: true, dirty: new Set() });
  },
  outage: (world) => (world.vendor.downUntil = world.elapsed + world.between(MINUTE, 30 * MINUTE)),
  "sign-in expired"(world) {
    world.vendor.signedOut = true;
    world.after(world.between(MINUTE, 2 * HOUR), () => (world.vendor.signedOut = false));
  },
  "quota spent elsewhere": (world) => (world.quota.used = 100),
  "trunk moved": (world) => (world.trunk += 1),
};

function intrude(world, job) {
  if (world.chance(0.35)) {
    const [name, befall] = world.pick(Object.entries(MISHAPS));
    world.note(name);
    befall(world);
  } else if (!job.channel.ending) {
    world.startDaemon();
    job.shiftsWhenAsked = job.channel.shifts.length;
    world.pick([...Object.values(VERBS), VERBS.merge, VERBS.arm])(world, job);
  }
}

/** Throws when a promise is broken, with the night's last happenings. `tally` counts what the night met. */
export function runNight(seed, rules = RULES, tally = {}) {
  const world = new World(seed, rules, tally);
  world.plan = world.chance(0.5) ? { name: "api", ceiling: null } : { name: "max20", ceiling: world.pick([null, 60]) };
  world.mostShifts = world.pick([1, 2, 3, 8]);
  Object.assign(world.quota, {
    week: world.between(0, 50),
    weekResetsAt: world.now() + world.between(HOUR, 20 * HOUR),
  });
  const serial = world.chance(0.15);
  world.jobs = Array.from({ length: world.between(1, 5) }, (_, number) => openJob(world, number, serial));
  for (let left = world.between(0, 10); left > 0; left -= 1)
    world.after(world.between(0, world.pick([HOUR, ROUGH])), () => intrude(world, world.pick(world.jobs)));
  // Races lie in the seconds after an event, which a time picked at random would seldom hit.
  const raceOdds = world.pick([0, 0.02, 0.1]);
  world.onEvent = (job, { type }) => {
    if (world.fault("race", type === "readied" ? 0.5 : raceOdds))
      world.after(world.pick([0, 100, 1500, 4000]), () => intrude(world, job));
    // A stack takes two presses in order, which chance alone would hardly ever make.
    const isStacked = job.channel.after || world.jobs.some(({ channel }) => channel.after === job.channel.id);
    if (type === "readied" && isStacked && world.chance(0.8))
      world.after(MINUTE, () => world.daemon && !job.channel.ending && VERBS.merge(world, job));
  };
  world.after(ROUGH, () => {
    // The person lifts the ceiling in the morning, or a long job would wait for week after week.
    world.plan = { ...world.plan, ceiling: null };
    world.isRough = false;
  });

  try {
    world.startDaemon();
    if (world.chance(0.5)) for (const job of world.jobs) VERBS.grant(world, job);
    world.runUntil(ROUGH, () => false);
    for (let end = ROUGH; end < LONGEST; end += SETTLING) {
      const wasResting = world.daemon !== null && world.jobs.every(restOf);
      world.runUntil(end + SETTLING, () => false);
      if (wasResting && world.jobs.every(restOf)) break;
    }
    inTheMorning(world);
  } catch (error) {
    const story = world.log.slice(-40).map((entry) => JSON.stringify(entry).slice(0, 200));
    error.message = `Night ${seed}. ${error.message}\n${story.join("\n")}`;
    throw error;
  }
}

/** Each replaces a rule with one that has a plausible slip in it, and names the promise that must catch it. */
export const PLANTED = [
  {
    promise: 2,
    fault: "a ready channel merges by itself",
    decide(channel, ...rest) {
      const event = { type: "merge-ordered", order: { head: channel.readyHead, onLocalGate: false } };
      const isEager = channel.step === "ready" && !channel.mergeOrder && !channel.mergeRefusal && !channel.ending;
      return isEager ? { event, effects: [], wakeAt: null } : RULES.decide(channel, ...rest);
    },
  },
  {
    promise: 2,
    fault: "the third gate counts as green",
    apply(channel, event) {
      const isThird = event.type === "gated" && channel.attempts.reds === 2;
      const checks = isThird && event.run.checks.map((check) => ({ ...check, verdict: "pass" }));
      RULES.apply(channel, checks ? { ...event, run: { ...event.run, checks } } : event);
    },
  },
  {
    promise: 2,
    fault: "a blocking finding is not kept",
    apply: (channel, event) => event.type !== "finding-filed" && RULES.apply(channel, event),
  },
  {
    promise: 2,
    fault: "a grant outlasts a request for a change",
    apply(channel, event) {
      const before = channel.grant?.state;
      RULES.apply(channel, event);
      if (event.type === "said" && before) channel.grant.state = before;
    },
  },
  {
    promise: 2,
    fault: "a follower's proof counts for a merge",
    apply: (channel, event) =>
      RULES.apply(channel, event.run ? { ...event, run: { ...event.run, provedBy: null } } : event),
  },
  {
    promise: 4,
    fault: "follow-ups are not counted",
    apply(channel, event) {
      RULES.apply(channel, event);
      channel.followUpsSpent = 0;
    },
  },
  {
    promise: 3,
    fault: "a lost session forgets its checkpoint",
    apply(channel, event) {
      RULES.apply(channel, event);
      if (event.outcome?.kind === "lost") channel.restorable = {};
    },
  },
  {
    promise: 4,
    fault: "a cap counts only closed shifts",
    verdictOn: (channel, shift, meters, ...rest) =>
      RULES.verdictOn(channel, shift, { ...meters, usageOf: () => null }, ...rest),
  },
  {
    promise: 4,
    fault: "a red gate spends no attempt",
    apply(channel, event) {
      RULES.apply(channel, event);
      Object.assign(channel.attempts, { reds: 0, stalls: 0 });
    },
  },
  {
    promise: 6,
    fault: "nothing wakes a paused channel",
    decide(channel, ...rest) {
      const decision = RULES.decide(channel, ...rest);
      return channel.pause ? { ...decision, wakeAt: null } : decision;
    },
  },
];

/** The first night on which a planted fault breaks its promise. */
export function catchPlanted({ promise, fault: _fault, ...rules }, nights) {
  for (let seed = 1; seed <= nights; seed += 1) {
    try {
      runNight(seed, { ...RULES, ...rules });
    } catch (error) {
      if (!error.promise) throw error;
      if (error.promise === promise) return seed;
    }
  }
  return null;
}
