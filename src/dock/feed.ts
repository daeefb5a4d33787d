/** Pushes the factory's status to every open page, as it changes. */

import { watch, type FSWatcher } from "node:fs";
import type { Envelope } from "../core/envelope.ts";
import type { Home } from "../store/home.ts";

/** Events come in bursts, and one reading serves a burst. */
const SETTLE_MS = 10;
/** For what no watched file shows: a gate's progress, a daemon that was killed. */
const TICK_MS = 2000;

type Listener = (line: string) => void;

export class Feed {
  private readonly listeners = new Set<Listener>();
  private readonly watchers = new Map<string, FSWatcher>();
  private last = "";
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Infinity;
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly home: Home,
    private readonly status: () => Promise<Envelope>,
  ) {}

  get isIdle(): boolean {
    return this.listeners.size === 0;
  }

  /** It goes on reading with no page open, so that a page that comes has its first line at once. */
  start(): Promise<void> {
    return (this.reading = this.read());
  }

  /** Gives the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    this.listeners.add(listener);
    listener(this.last);
    return () => void this.listeners.delete(listener);
  }

  private readIn(ms: number): void {
    if (performance.now() + ms >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = performance.now() + ms;
    this.timer = setTimeout(() => {
      this.dueAt = Infinity;
      // One after another, so that an older reading never follows a newer one.
      this.reading = this.reading.then(() => this.read());
    }, ms);
  }

  private async read(): Promise<void> {
    const { markdown: _markdown, ...envelope } = await this.status();
    const line = `${JSON.stringify(envelope)}\n`;
    if (line !== this.last) for (const listener of this.listeners) listener(line);
    this.last = line;
    const { channels = [] } = envelope.data as { channels?: { id: string }[] };
    this.watchOnly([this.home.root, this.home.path("channels"), ...channels.map(({ id }) => this.home.channel(id))]);
    this.readIn(TICK_MS);
  }

  private watchOnly(folders: readonly string[]): void {
    const wanted = new Set(folders);
    for (const [folder, watcher] of this.watchers) {
      if (wanted.delete(folder)) continue;
      watcher.close();
      this.watchers.delete(folder);
    }
    for (const folder of wanted) {
      try {
        this.watchers.set(
          folder,
          watch(folder, () => this.readIn(SETTLE_MS)).on("error", () => undefined),
        );
        // It may have changed between the reading and the watch.
        this.readIn(SETTLE_MS);
      } catch {
        // The folder is not there yet, or the system has no watches left. The tick still looks.
      }
    }
  }
}
