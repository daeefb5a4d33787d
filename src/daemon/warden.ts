/**
 * The warden: one small process per data directory that stops shifts at a clock, a cap or a limit, daemon or no daemon.
 *
 * It wakes when a meter moves or a clock ends, and asks `core/money/watch.ts`. It writes no journal: it leaves its verdict in
 * the shift's inbox, and with no daemon it starts a short-lived process to record that and checkpoint the work.
 */

import { spawn } from "node:child_process";
import { existsSync, statSync, watch, type FSWatcher } from "node:fs";
import { join } from "node:path";
import type { Channel, Shift } from "../core/channel/channel.ts";
import { needsWarden, verdictOn, type Verdict } from "../core/money/watch.ts";
import { inboxOf, readSitter } from "../shift/folder.ts";
import { dropFile } from "../shift/inbox.ts";
import { OpenMeters, sourceOf } from "../shift/meters.ts";
import { channelIds, findChannel, journalPath, settledChannels } from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
import { isLocked, takeLock, waitForLock, type Lock } from "../system/lock.ts";
import { endTree } from "../system/process-tree.ts";
import { logFault } from "./log.ts";
import { lockFile, SETTLE_ARGUMENT, wardenLock } from "./protocol.ts";

const LOCK_PATIENCE_MS = 1000;
/** How often, and for how long after a shift starts, it looks for records that cannot be watched yet. */
const SEARCH = { everyMs: 100, forMs: 30_000 };

interface Watched {
  isStale: boolean;
  isFound: boolean;
  stoppedAt: number;
  watchers: Map<string, FSWatcher>;
}

class Warden {
  private readonly journals = new Map<string, { size: number; channel: Channel | null }>();
  private readonly shifts = new Map<string, Watched>();
  private readonly stopping = new Set<Promise<void>>();
  private readonly meters: OpenMeters;
  private channels: Channel[] = [];
  private listedAt = -Infinity;
  private isWoken = false;
  private onWake = (): void => undefined;

  constructor(
    private readonly home: Home,
    private readonly self: readonly string[],
    private readonly tick: number,
  ) {
    this.meters = new OpenMeters(home);
    // The daemon's nudge, the plan and the machine's journal are all here.
    this.watch(home.root, (name) => {
      if (!name?.endsWith(".log")) this.listedAt = -Infinity;
    });
  }

  /** Reads the journals that have changed, and says whether any shift needs watching. */
  list(): boolean {
    const { home, journals } = this;
    const settled = settledChannels(home);
    for (const id of settled.keys()) journals.delete(id);
    this.channels = channelIds(home).flatMap((id) => {
      const size = settled.has(id) ? 0 : (statSync(journalPath(home, id), { throwIfNoEntry: false })?.size ?? 0);
      if (size > 0 && size !== journals.get(id)?.size) journals.set(id, { size, channel: this.readJournal(id) });
      return journals.get(id)?.channel ?? [];
    });
    this.listedAt = performance.now();
    for (const watched of this.shifts.values()) watched.isStale = true;
    const plan = readPlan(home);
    return this.channels.some((channel) => needsWarden(channel, plan));
  }

  async serve(): Promise<void> {
    for (;;) {
      this.isWoken = false;
      let wait = this.tick;
      try {
        if (performance.now() - this.listedAt >= this.tick && !this.list()) break;
        wait = await this.look();
      } catch (error) {
        logFault("warden", error);
      }
      if (this.isWoken) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, wait);
        this.onWake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    await Promise.all(this.stopping);
  }

  /** One journal that cannot be read must not leave the other channels unwatched. */
  private readJournal(id: string): Channel | null {
    try {
      return findChannel(this.home, id);
    } catch (error) {
      logFault(id, error);
      return null;
    }
  }

  /** Judges every open shift, and gives the time until the next look is due. */
  private async look(): Promise<number> {
    const { home, meters } = this;
    const open = this.channels.flatMap((channel) =>
      channel.shifts.flatMap((shift) => (shift.closed ? [] : { channel, shift, source: sourceOf(channel, shift) })),
    );
    const sources = new Set(open.map(({ source }) => source));
    for (const [source, { watchers }] of this.shifts) {
      if (sources.has(source)) continue;
      for (const watcher of watchers.values()) watcher.close();
      this.shifts.delete(source);
      meters.forget(source);
    }
    for (const { channel, shift } of open)
      await this.readMeter(channel, shift).catch((error: unknown) => logFault(channel.id, error));

    const plan = readPlan(home);
    const now = Date.now();
    const readings = new Map([...new Set(open.map(({ shift }) => shift.agent))].map((a) => [a, meters.readingsOf(a)]));
    let wait = this.tick - (performance.now() - this.listedAt);
    for (const { channel, shift } of open) {
      const view = {
        usageOf: (other: Shift) => meters.usageOf(channel, other),
        readings: readings.get(shift.agent) ?? [],
      };
      const verdict = verdictOn(channel, shift, view, plan, now);
      if (verdict) this.stop(channel, shift, verdict);
      else if (channel.allowance?.until) wait = Math.min(wait, channel.allowance.until - now);
      if (!this.watched(channel, shift).isFound && now - shift.startedAt < SEARCH.forMs)
        wait = Math.min(wait, SEARCH.everyMs);
    }
    return Math.max(1, wait);
  }

  private watched(channel: Channel, shift: Shift): Watched {
    const source = sourceOf(channel, shift);
    const watched = this.shifts.get(source) ?? {
      isStale: true,
      isFound: false,
      stoppedAt: -Infinity,
      watchers: new Map(),
    };
    this.shifts.set(source, watched);
    return watched;
  }

  private async readMeter(channel: Channel, shift: Shift): Promise<void> {
    const watched = this.watched(channel, shift);
    if (watched.isFound && !watched.isStale) return;
    watched.isStale = false;
    const meter = await this.meters.read(channel, shift);
    watched.isFound = !meter || meter.folders().length > 0;
    for (const folder of meter ? [inboxOf(this.home.shift(channel.id, shift.number)), ...meter.folders()] : []) {
      if (watched.watchers.has(folder) || !existsSync(folder)) continue;
      const watcher = this.watch(folder, () => (watched.isStale = true));
      if (watcher) watched.watchers.set(folder, watcher);
    }
  }

  /** Where the system has no watches left, the tick still looks. */
  private watch(folder: string, onChange: (name: string | null) => void): FSWatcher | null {
    try {
      return watch(folder, { persistent: false }, (_change, name) => {
        onChange(name);
        this.isWoken = true;
        this.onWake();
      }).on("error", (error) => logFault("warden", error));
    } catch (error) {
      logFault("warden", error);
      return null;
    }
  }

  /** Done again each tick until the journal shows the shift closed, so that a launch under way cannot slip past. */
  private stop(channel: Channel, shift: Shift, verdict: Verdict): void {
    const watched = this.watched(channel, shift);
    if (performance.now() - watched.stoppedAt < this.tick) return;
    watched.stoppedAt = performance.now();
    const stopping = this.endShift(channel.id, this.home.shift(channel.id, shift.number), verdict)
      .catch((error: unknown) => logFault(channel.id, error))
      .finally(() => this.stopping.delete(stopping));
    this.stopping.add(stopping);
  }

  private async endShift(id: string, folder: string, verdict: Verdict): Promise<void> {
    const { home } = this;
    try {
      dropFile(join(inboxOf(folder), "warden.hook"), { warden: verdict });
    } finally {
      // On a full disk the verdict cannot be left, and the spending must stop all the same.
      const sitter = readSitter(folder);
      if (sitter) await endTree(sitter.mark);
    }
    if (isLocked(lockFile(home))) return;
    const [node = "", ...entry] = this.self;
    spawn(node, [...entry, SETTLE_ARGUMENT, id], { stdio: "inherit" }).on("error", (error) => logFault(id, error));
  }
}

/** Runs until no shift needs it. */
export async function runWarden(home: Home, self: readonly string[], tick: number): Promise<void> {
  const patience = AbortSignal.timeout(LOCK_PATIENCE_MS);
  let lock: Lock | null = await waitForLock(wardenLock(home), patience).catch(() => null);
  const warden = new Warden(home, self, tick);
  while (lock) {
    await warden.serve();
    lock[Symbol.dispose]();
    // A shift can start between the last look and letting go, and the daemon would have seen the lock still held.
    lock = warden.list() ? takeLock(wardenLock(home)) : null;
  }
}
