/**
 * One channel's loop: observe, read the inboxes, decide, carry out. It decides nothing itself.
 *
 * It wakes on events and deadlines. Each channel has its own, so a slow effect in one delays no other.
 */

import type { Channel } from "../core/channel/channel.ts";
import { decide } from "../core/channel/decide.ts";
import { effectKey, isBackground, laneOf, type Effect, type Observed } from "../core/channel/effects.ts";
import type { ChannelEvent } from "../core/channel/events.ts";
import { messageOf, Postponed, Refused } from "../core/refusal.ts";
import type { Timers } from "../core/timers.ts";
import { logFault } from "./log.ts";

/** The world, as one channel's loop meets it. */
export interface World {
  channel(): Channel;
  timers(): Timers;
  observePanes(): Promise<Observed["panes"]>;
  readInboxes(): Promise<void>;
  surroundings(): Pick<Observed, "awakeSince" | "blocker" | "grantTurn" | "blockedBy">;
  record(event: ChannelEvent): void;
  carryOut(effect: Effect, signal: AbortSignal): Promise<void>;
}

interface Running {
  key: string;
  unwanted: AbortController;
  ended: Promise<void>;
}

export class Reconciler {
  private readonly lanes = new Map<string, Running>();
  private readonly finishedAt: Record<string, number> = {};
  private timer: NodeJS.Timeout | undefined;
  private passing: Promise<void> | null = null;
  private isStale = false;

  constructor(private readonly world: World) {}

  wake(): void {
    this.isStale = true;
    this.passing ??= this.passUntilFresh().finally(() => {
      this.passing = null;
      if (this.isStale) this.wake();
    });
  }

  /** Resolves once the last event has been decided on, and the effects that it made unwanted have ended. */
  async quiet(): Promise<void> {
    await this.passing;
    await Promise.all(
      [...this.lanes.values()].flatMap(({ unwanted, ended }) => (unwanted.signal.aborted ? [ended] : [])),
    );
  }

  private async passUntilFresh(): Promise<void> {
    // Lets the caller that recorded an event finish first.
    await Promise.resolve();
    while (this.isStale) {
      this.isStale = false;
      try {
        await this.pass();
      } catch (error) {
        // Most likely the journal could not be written, as on a full disk.
        logFault(this.world.channel().id, error);
        this.isStale = false;
        this.wakeAt(Date.now() + this.world.timers().tick);
      }
    }
  }

  private async pass(): Promise<void> {
    const { world } = this;
    const channel = world.channel();
    // Panes come before inboxes, so that a `done` written just before an exit is read before the exit is acted on.
    const panes = await world.observePanes();
    await world.readInboxes();
    // What was observed belongs to an older state; the event that changed it has asked for another pass.
    if (world.channel() !== channel) return;
    const decision = decide(
      channel,
      { panes, finishedAt: this.finishedAt, ...world.surroundings() },
      world.timers(),
      Date.now(),
    );
    if (decision.event) return world.record(decision.event);

    const wanted = new Set(decision.effects.map(effectKey));
    for (const { key, unwanted } of this.lanes.values()) if (!wanted.has(key)) unwanted.abort();
    for (const effect of decision.effects) if (!this.lanes.has(laneOf(effect))) this.begin(effect);
    this.wakeAt(decision.wakeAt);
  }

  private wakeAt(time: number | null): void {
    clearTimeout(this.timer);
    if (time !== null) this.timer = setTimeout(() => this.wake(), Math.max(1, time - Date.now())).unref();
  }

  private begin(effect: Effect): void {
    const key = effectKey(effect);
    const unwanted = new AbortController();
    const ended = this.attempt(effect, unwanted.signal).then(
      () => this.wake(),
      (error: unknown) => {
        logFault(`${this.world.channel().id} ${effect.kind}`, error);
        this.wakeAt(Date.now() + this.world.timers().tick);
      },
    );
    this.lanes.set(laneOf(effect), { key, unwanted, ended });
  }

  private async attempt(effect: Effect, signal: AbortSignal): Promise<void> {
    const { world } = this;
    const before = world.channel();
    try {
      // Deferred, so that the lane is taken before anything can end it.
      await Promise.resolve().then(() => world.carryOut(effect, signal));
      // Every other effect ends in an event. One that did not would be due again at once, for ever.
      if (!isBackground(effect) && world.channel() === before) throw new Error("It had no effect.");
    } catch (error) {
      if (signal.aborted) return;
      if (isBackground(effect)) return logFault(`${before.id} ${effect.kind}`, error);
      const { id, ending } = world.channel();
      if (error instanceof Refused && !ending && effect.kind !== "close-shift") {
        world.record({
          type: "held",
          hold: { ...error.refusal, next: [...new Set([...error.refusal.next, `wayari resume ${id}`])] },
        });
      } else {
        const wait = error instanceof Postponed && { notBefore: error.until };
        world.record({ type: "setback", effect: effect.kind, message: messageOf(error), ...wait });
      }
    } finally {
      this.finishedAt[effectKey(effect)] = Date.now();
      this.lanes.delete(laneOf(effect));
    }
  }
}
