import { effectKey, type Decision, type Effect, type Observed } from "./effects.ts";
import type { ChannelEvent } from "./events.ts";

/** Every channel keeps the same beat, so that one look at tmux or at a remote serves them all. */
const beatAfter = (time: number, ms: number): number => (Math.floor(time / ms) + 1) * ms;

/** Collects one decision, and remembers the nearest deadline that it was asked about. */
export class Agenda implements Decision {
  event: ChannelEvent | null = null;
  effects: Effect[] = [];
  wakeAt: number | null = null;

  constructor(
    private readonly observed: Observed,
    private readonly now: number,
  ) {}

  record(event: ChannelEvent): void {
    this.event ??= event;
  }

  run(effect: Effect): void {
    this.effects.push(effect);
  }

  /** Whether `deadline` has come. If not, the channel is woken when it does. */
  reached(deadline: number): boolean {
    if (deadline > this.now) this.wakeAt = Math.min(this.wakeAt ?? deadline, deadline);
    return deadline <= this.now;
  }

  lookAgainIn(ms: number): void {
    this.reached(beatAfter(this.now, ms));
  }

  lastFinished(effect: Effect): number {
    return this.observed.finishedAt[effectKey(effect)] ?? -Infinity;
  }

  runOnBeat(ms: number, effect: Effect): void {
    if (this.reached(beatAfter(this.lastFinished(effect), ms))) this.run(effect);
  }

  runEvery(ms: number, effect: Effect): void {
    if (this.reached(this.lastFinished(effect) + ms)) this.run(effect);
  }
}
