/**
 * A machine for one simulated night: a clock, dice, and a daemon and a warden that run the real rules of `core/`.
 *
 * Time is `elapsed`, which only runs on, and `now()`, the wall clock, which sleep and people move.
 */

import { reasonToWait } from "../../src/core/channel/admission.ts";
import { decide } from "../../src/core/channel/decide.ts";
import { effectKey, isBackground, laneOf } from "../../src/core/channel/effects.ts";
import { apply } from "../../src/core/channel/fold.ts";
import { pauseOn } from "../../src/core/money/quota.ts";
import { needsWarden, verdictOn } from "../../src/core/money/watch.ts";
import { eventsOf } from "../../src/shift/signals.ts";
import { TIMERS } from "../support/channels.ts";
import { EFFECTS } from "./effects.ts";
import { afterEvent, broken } from "./promises.ts";
import { afterShippingEvent, shippingSurroundings } from "./shipping.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** What is under test. A planted fault replaces one of these. */
export const RULES = { decide, apply, verdictOn };

/** The beats are slower than the defaults, to keep a night short. */
const NIGHT_TIMERS = {
  ...TIMERS,
  tick: 10 * MINUTE,
  push: 30 * MINUTE,
  poll: 2 * HOUR,
  launch: MINUTE,
  grant: 10 * MINUTE,
};
const MOST_EVENTS_AT_ONCE = 50;

export function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export class World {
  timers = NIGHT_TIMERS;
  elapsed = 0;
  skew = 1000 * HOUR;
  /** Faults happen only while this is true. */
  isRough = true;
  /** One per channel: its folded state, and the truth about its repository, agents and pull request. */
  jobs = [];
  plan = null;
  mostShifts = 8;
  /** The account, and what the machine's journal has been told of it. */
  quota = { used: 0, resetsAt: 0, week: 0, weekResetsAt: 0, readings: [] };
  vendor = { signedOut: false, downUntil: 0 };
  trunk = 0;
  daemon = null;
  log = [];
  onEvent = () => {};
  #queue = [];

  constructor(seed, rules, tally) {
    this.random = dice(seed);
    this.rules = rules;
    this.tally = tally;
  }

  now = () => this.elapsed + this.skew;
  between = (least, most) => least + Math.floor(this.random() * (most - least + 1));
  pick = (items) => items[this.between(0, items.length - 1)];
  chance = (odds) => this.random() < odds;

  /** Whether a fault of this kind happens now. */
  fault(name, odds) {
    const happens = this.isRough && this.chance(odds);
    if (happens) this.note(name);
    return happens;
  }

  note(name) {
    this.tally[name] = (this.tally[name] ?? 0) + 1;
    this.log.push([this.elapsed, name]);
  }

  after(ms, run) {
    const at = this.elapsed + Math.max(0, ms);
    this.#queue.splice(this.#queue.findLastIndex((task) => task.at > at) + 1, 0, { at, run });
  }

  runUntil(end, isOver) {
    while (this.#queue.length > 0 && this.#queue.at(-1).at <= end && !isOver()) {
      const { at, run } = this.#queue.pop();
      this.elapsed = at;
      run();
    }
  }

  startDaemon() {
    if (this.daemon) return;
    const loops = new Map(
      this.jobs.map((job) => [job, { lanes: new Map(), finishedAt: {}, timer: null, isDue: false }]),
    );
    this.daemon = { loops, awakeSince: this.now(), lastGrantTry: this.now() };
    for (const job of this.jobs) this.wake(job);
  }

  crash() {
    this.daemon = null;
    this.after(this.chance(0.8) ? this.between(1, MINUTE) : this.between(1, 3 * HOUR), () => this.startDaemon());
  }

  record(job, event) {
    this.log.push([this.elapsed, job.channel.id, event]);
    this.rules.apply(job.channel, { ...event, at: this.now() });
    job.events += 1;
    afterEvent(this, job, event);
    afterShippingEvent(this, job, event);
    this.onEvent(job, event);
    for (const other of this.jobs)
      if (
        other === job ||
        other.channel.waitingFor ||
        other.channel.after === job.channel.id ||
        event.type === "paused"
      )
        this.wake(other);
    if (["armed", "shift-launched", "shift-closed"].includes(event.type)) this.after(1, () => this.wardenLooks());
  }

  wake(job) {
    const { daemon } = this;
    const loop = daemon?.loops.get(job);
    if (!loop || loop.isDue) return;
    loop.isDue = true;
    this.after(0, () => {
      loop.isDue = false;
      if (this.daemon === daemon) this.#pass(job, loop);
    });
  }

  /** Leaves a message in a shift's inbox: a hook's signal, the warden's verdict, or a verb as a function. */
  post(job, agent, message) {
    agent.inbox.push(message);
    this.wake(job);
  }

  wardenLooks() {
    const readings = [...this.quota.readings];
    const open = this.jobs.flatMap((job) =>
      job.channel.shifts.flatMap((shift) => (shift.closed ? [] : [[job, shift]])),
    );
    if (!this.jobs.some(({ channel }) => needsWarden(channel, this.plan))) return;
    for (const [job, { number }] of open) readings.push(...(job.agents[number]?.readings ?? []));
    for (const [job, shift] of open) {
      const agent = job.agents[shift.number];
      if (!agent?.isAlive) continue;
      const meters = { usageOf: ({ number }) => job.agents[number]?.usage ?? null, readings };
      const verdict = this.rules.verdictOn(job.channel, shift, meters, this.plan, this.now());
      if (!verdict) continue;
      this.note(`warden: ${verdict.cause ?? verdict.kind}`);
      agent.isAlive = false;
      this.post(job, agent, verdict);
    }
  }

  #readInboxes(job) {
    for (const shift of job.channel.shifts) {
      const { inbox = [] } = shift.closed ? {} : (job.agents[shift.number] ?? {});
      while (inbox.length > 0) {
        const [message] = inbox;
        if (typeof message === "function") message(shift);
        else if (shift.outcome === null) {
          if (message.kind === "limited") this.quota.readings.push(...message.readings);
          for (const event of eventsOf(message, job.channel, shift)) this.record(job, event);
        }
        if (this.fault("crash", 0.002)) return this.crash();
        inbox.shift();
      }
    }
  }

  #observe(job, loop) {
    const { channel } = job;
    const panes = {};
    for (const { number, closed } of channel.shifts) {
      const agent = !closed && job.agents[number];
      if (!agent?.hasPane) continue;
      const { isAlive, lastSignAt, busy } = agent;
      const homeless = agent.tree?.isRemoved ?? false;
      panes[number] = { exited: !isAlive, exitCode: isAlive ? null : 1, lastSignAt, busy, homeless };
    }
    return {
      panes: this.fault("tmux unreachable", 0.002) ? null : panes,
      ...shippingSurroundings(this, job),
      finishedAt: loop.finishedAt,
      awakeSince: this.daemon.awakeSince,
      blockedBy: reasonToWait(
        channel,
        this.jobs.map((other) => other.channel),
        this.mostShifts,
      ),
      pause: channel.staffing && pauseOn("claude", this.quota.readings, this.plan.ceiling, this.now()),
    };
  }

  #pass(job, loop) {
    this.#readInboxes(job);
    if (!this.daemon) return;
    const { event, effects, wakeAt } = this.rules.decide(
      job.channel,
      this.#observe(job, loop),
      this.timers,
      this.now(),
    );
    loop.eventsAtOnce = event ? (loop.eventsAtOnce ?? 0) + 1 : 0;
    if (loop.eventsAtOnce > MOST_EVENTS_AT_ONCE) broken(4, `decide keeps recording ${event.type}`);
    if (event) {
      this.record(job, event);
      if (this.fault("crash", 0.01)) this.crash();
      return;
    }
    const wanted = new Set(effects.map(effectKey));
    for (const run of loop.lanes.values()) run.isUnwanted ||= !wanted.has(run.key);
    for (const effect of effects) if (!loop.lanes.has(laneOf(effect))) this.#begin(job, loop, effect);
    if (wakeAt === loop.timer?.wakeAt && loop.timer.skew === this.skew) return;
    const timer = wakeAt === null ? null : { wakeAt, skew: this.skew };
    loop.timer = timer;
    if (timer)
      this.after(Math.max(1, wakeAt - this.now()), () => {
        if (loop.timer !== timer) return;
        loop.timer = null;
        this.wake(job);
      });
  }

  /** Runs an effect as the reconciler does. The daemon may die at each of its yields, and after its last line. */
  #begin(job, loop, effect) {
    const { daemon } = this;
    const run = { key: effectKey(effect), isUnwanted: false };
    const eventsBefore = job.events;
    if (!EFFECTS[effect.kind]) throw new Error(`test/simulation/effects.ts has no "${effect.kind}".`);
    const record = (event) => this.record(job, event);
    const steps = EFFECTS[effect.kind]({ world: this, job, channel: job.channel, effect, run, record });
    loop.lanes.set(laneOf(effect), run);
    const step = () => {
      if (this.daemon !== daemon) return;
      const { done, value } = steps.next();
      if (this.fault("crash", 0.01)) return this.crash();
      if (!done) return this.after(value, step);
      const failure = value ?? (job.events === eventsBefore ? "It had no effect." : null);
      if (failure && !run.isUnwanted && !isBackground(effect))
        record({ type: "setback", effect: effect.kind, message: failure });
      loop.finishedAt[run.key] = this.now();
      loop.lanes.delete(laneOf(effect));
      this.wake(job);
    };
    step();
  }
}
