/** Notices that the machine slept, by a heartbeat that comes far too late. */
export class SleepWatch {
  private lastBeat = Date.now();
  private since = this.lastBeat;

  /** A gap of `shortest` milliseconds or more is a sleep. */
  constructor(
    private readonly shortest: () => number,
    private readonly onWaking: (sleptMs: number) => void,
  ) {
    this.beat();
  }

  awakeSince(): number {
    const now = Date.now();
    const gap = now - this.lastBeat;
    this.lastBeat = now;
    if (gap >= this.shortest()) {
      this.since = now;
      // Later, as the caller is in the middle of deciding on a state that this changes.
      setImmediate(() => this.onWaking(gap));
    }
    return this.since;
  }

  private beat(): void {
    this.awakeSince();
    setTimeout(() => this.beat(), this.shortest() / 3).unref();
  }
}
