import { stripVTControlCharacters } from "node:util";
import { printable } from "../core/text.ts";

interface Bounds {
  head: number;
  tail: number;
}

/** Keeps the start and the end of a stream, however long it runs. */
export class Capture {
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private headBytes = 0;
  private tailBytes = 0;
  private total = 0;

  constructor(private readonly bounds: Bounds) {}

  add(chunk: Buffer): void {
    this.total += chunk.length;
    if (this.headBytes < this.bounds.head) {
      this.head.push(chunk);
      this.headBytes += chunk.length;
      return;
    }
    this.tail.push(chunk);
    this.tailBytes += chunk.length;
    if (this.tailBytes < this.bounds.tail * 2) return;
    this.tail.splice(0, Infinity, Buffer.concat(this.tail).subarray(-this.bounds.tail));
    this.tailBytes = this.bounds.tail;
  }

  /** Plain text within the bounds, saying what was cut. Cuts fall between lines, or else words, so as not to split a secret. */
  text(): string {
    const { head, tail } = this.bounds;
    const kept = Buffer.concat([...this.head, ...this.tail]);
    const plain = (bytes: Buffer): string => printable(stripVTControlCharacters(bytes.toString()));
    if (this.total <= head + tail) return plain(kept);
    const start = plain(kept.subarray(0, head));
    const end = plain(kept.subarray(-tail));
    const cut = (this.total - head - tail).toLocaleString("en-US");
    const lastBreak = Math.max(start.lastIndexOf(start.includes("\n") ? "\n" : " "), 0);
    return `${start.slice(0, lastBreak)}\n[Wayari left out about ${cut} bytes here.]\n${end.replace(/^(?:[^\n]{0,4096}\n|\S{0,4096}\s?)/, "")}`;
  }
}
