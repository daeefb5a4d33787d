/** What was measured on one factory: each call's times by face, and the peak memory of the command and the daemon. */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ifPossible } from "../../src/system/files.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const inMs = (times) => (times?.length ? `${median(times).toFixed(1)} ms` : "");

export async function timed(action) {
  const began = performance.now();
  const result = await action();
  return { ms: performance.now() - began, result };
}

/** In MB, from the text of /proc/<pid>/status. */
export const peakIn = (status = "") => Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024;

export function labelOf(verb, { action, ...input }) {
  return [verb, action ?? [], Object.keys(input).map((name) => `--${name}`)].flat().join(" ");
}

export class Measures {
  calls = new Map();

  constructor(factory, faces) {
    this.factory = factory;
    this.faces = faces;
  }

  of(label) {
    if (!this.calls.has(label))
      this.calls.set(label, { times: { command: [], mcp: [], dock: [] }, commandPeak: 0, daemonPeak: 0 });
    return this.calls.get(label);
  }

  daemonFile(name) {
    return `/proc/${JSON.parse(readFileSync(join(this.factory.data, "daemon.json"), "utf8")).pid}/${name}`;
  }

  /** `action` gives a status, which must be ok, and may give `ms` where its own time is not the measure. */
  async take(label, face, action) {
    // Starts the daemon's peak afresh.
    ifPossible(() => writeFileSync(this.daemonFile("clear_refs"), "5"));
    const { ms, result } = await timed(action);
    expect(result.status, `${label} through ${face}: ${result.message}`).toBe("ok");
    const call = this.of(label);
    call.times[face].push(result.ms ?? ms);
    call.commandPeak = Math.max(call.commandPeak, result.peak ?? 0);
    const status = ifPossible(() => readFileSync(this.daemonFile("status"), "utf8"));
    call.daemonPeak = Math.max(call.daemonPeak, peakIn(status ?? ""));
  }

  call(face, verb, input = {}, weighs = true) {
    return this.take(labelOf(verb, input), face, () => this.faces[face].call(verb, input, weighs));
  }

  /** Each of these verbs that a face has and was not timed through. */
  untimed(verbs) {
    const wasTimed = (verb, face) =>
      [...this.calls].some(([label, { times }]) => label.split(" ")[0] === verb && times[face].length > 0);
    return verbs.flatMap((verb) =>
      Object.entries(this.faces).flatMap(([face, { has }]) =>
        has(verb) && !wasTimed(verb, face) ? `${verb} through ${face}` : [],
      ),
    );
  }
}

const inMb = (peak) => (peak ? `${peak.toFixed(0)} MB` : "");

export function timesTable(heading, calls) {
  return [
    [heading, "command", "MCP", "dock", "command's peak", "daemon's peak"],
    ...calls.map(([label, { times, commandPeak, daemonPeak }]) => [
      label,
      ...Object.values(times).map(inMs),
      inMb(commandPeak),
      inMb(daemonPeak),
    ]),
  ];
}

/** How each call's time and memory grew from one factory to one `scale` times its size. */
export function growthTable(smaller, larger, scale) {
  const figures = ({ times, commandPeak, daemonPeak }) => [
    ...Object.values(times).map(median),
    commandPeak,
    daemonPeak,
  ];
  const rows = [...larger.calls].map(([label, call]) => {
    const [before, after] = [smaller.of(label), call].map(figures);
    const growth = after.map((figure, index) => figure / before[index]);
    const cells = growth.map((factor, index) =>
      factor ? `${factor.toFixed(1)}x${index < 3 ? "" : `, to ${inMb(after[index])}`}` : "",
    );
    return [label, ...cells, growth.some((factor) => factor > scale) ? "WORSE THAN LINEAR" : ""];
  });
  return [[`at ${scale} times the size`, "command", "MCP", "dock", "command's peak", "daemon's peak", ""], ...rows];
}
