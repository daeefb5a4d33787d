const BEAT_MS = 15_000;

/** Notices that the machine slept, by a heartbeat that comes far too late. */
export class SleepWatch {
  private lastBeat = Date.now();
  private since = this.lastBeat;

  constructor() {
    setInterval(() => this.awakeSince(), BEAT_MS).unref();
  }

  awakeSince(): number {
    const now = Date.now();
    if (now - this.lastBeat > BEAT_MS * 3) this.since = now;
    this.lastBeat = now;
    return this.since;
  }
}
