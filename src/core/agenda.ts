import { effectKey, type Decision, type Effect, type Observed } from "./effects.ts";
import type { ChannelEvent } from "./events.ts";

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

  /** Within `ms`, on a beat that every channel shares, so that one look at tmux serves them all. */
  lookAgainIn(ms: number): void {
    this.reached((Math.floor(this.now / ms) + 1) * ms);
  }

  lastFinished(effect: Effect): number {
    return this.observed.finishedAt[effectKey(effect)] ?? -Infinity;
  }

  runEvery(ms: number, effect: Effect): void {
    if (this.reached(this.lastFinished(effect) + ms)) this.run(effect);
  }
}
