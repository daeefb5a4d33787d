/** Puts a gate's progress into words, for a channel's status and for a terminal. */

import prettyMs from "pretty-ms";
import { headline, listed, printable } from "../core/text.ts";
import type { GateProgress } from "./gate.ts";

const REDRAW_MS = 200;
const CLEAR_LINE = "\r\u001B[K";

export class ProgressBoard {
  /** When each running check began. */
  readonly running = new Map<string, number>();
  private firstRed = "";
  private isQueued = false;

  after(progress: GateProgress): this {
    this.isQueued = progress.kind === "queued";
    if (progress.kind === "started") this.running.set(progress.name, performance.now());
    if (progress.kind === "red") this.firstRed ||= progress.file;
    if (progress.kind === "finished") {
      this.running.delete(progress.check.name);
      if (progress.check.verdict === "fail") this.firstRed ||= progress.check.name;
    }
    return this;
  }

  get summary(): string {
    if (this.isQueued) return "waits for a gate slot";
    return `runs ${listed([...this.running.keys()]) || "its checks"}${this.firstRed && `, and ${this.firstRed} has failed`}`;
  }
}

/** Says each event in a line. A terminal also gets a last line that counts the seconds of what is running. */
export class ProgressDisplay implements Disposable {
  private readonly board = new ProgressBoard();
  /** A check that fails may be run again. */
  private readonly failed = new Set<string>();
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly say: (line: string) => void,
    private readonly screen: NodeJS.WriteStream | null,
  ) {
    if (screen) this.timer = setInterval(() => this.draw(), REDRAW_MS);
  }

  show(progress: GateProgress): void {
    this.board.after(progress);
    this.screen?.write(CLEAR_LINE);
    if (progress.kind === "queued") this.say("Waiting for a gate slot.");
    if (progress.kind === "started" && !this.screen) this.say(`Running ${progress.name}.`);
    if (progress.kind === "red") this.sayFailed(progress.file);
    if (progress.kind === "finished" && progress.check.verdict === "fail") this.sayFailed(progress.check.name);
    this.draw();
  }

  private sayFailed(name: string): void {
    if (!this.failed.has(name)) this.say(`Failed: ${name}`);
    this.failed.add(name);
  }

  private draw(): void {
    const parts = [...this.board.running].map(
      ([name, began]) => `${name} ${prettyMs(performance.now() - began, { secondsDecimalDigits: 0 })}`,
    );
    if (this.screen && parts.length > 0)
      this.screen.write(
        CLEAR_LINE + headline(printable(`Running ${parts.join(", ")}`), (this.screen.columns || 80) - 1),
      );
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.screen?.write(CLEAR_LINE);
  }
}
