/** Cuts a program's output down to what explains its failure. Runners bury that among thousands of passing lines. */

import { clipped, count, headline } from "./text.ts";

/** How TAP, jest, vitest, mocha, pytest, go, cargo, make, compilers and linters begin a failure. */
const FAILURE =
  /^\s*(?:not ok\b|(?:--- )?FAIL(?:ED|URE)?\b|[●✖✗✕×❌] |E {3}|panic:|Traceback |error(?:\[\w+\])?[: ]|(?:[\w.]*[a-z])?(?:Error|Exception)(?: \[\w+\])?:|ERROR\b|\d+\) \S|thread '.*' panicked|make.*: \*\*\*|\d+:\d+ +error |\[Wayari )|[:)\d-] error\b/;
const PASSING = /^\s*(?:ok \d|# Subtest:|[✓✔√] |PASS\b|--- PASS\b)/;

const LINES_AFTER_FAILURE = 25;
const LONGEST_LINE = 2000;
/** Of the room, what the summary at the end and the command's first lines may take before the failures have had theirs. */
const TAIL_SHARE = 0.25;
const HEAD_SHARE = 0.05;

/** `output` word for word where it fits in about `room` characters. Otherwise its failures, its end and its start. */
export function excerpt(output: string, room: number): string {
  if (output.length <= room) return output;
  const lines = output
    .trimEnd()
    .split("\n")
    .map((line) => clipped(line, LONGEST_LINE));
  const kept = new Set<number>();
  let left = room;
  const keep = (
    from: number,
    step: 1 | -1,
    allowance: number,
    isOver: (index: number) => boolean = () => false,
  ): void => {
    const floor = Math.max(0, left - allowance);
    for (let index = from; index >= 0 && index < lines.length && !isOver(index); index += step) {
      const cost = kept.has(index) ? 0 : (lines[index]?.length ?? 0) + 1;
      // However long, the last line is kept: it is often all that there is.
      if (left - cost < floor && kept.size > 0) return;
      left -= cost;
      kept.add(index);
    }
  };

  keep(lines.length - 1, -1, room * TAIL_SHARE);
  keep(0, 1, room * HEAD_SHARE);
  let failures = 0;
  for (const [start, line] of lines.entries()) {
    if (!FAILURE.test(line) || PASSING.test(line)) continue;
    failures += 1;
    keep(start, 1, left, (index) => index > start + LINES_AFTER_FAILURE || PASSING.test(lines[index] ?? ""));
  }
  // What no pattern knows is most likely near the end.
  if (failures === 0 || !lines.some((line) => PASSING.test(line))) keep(lines.length - 1, -1, left);

  const shown: string[] = [];
  let next = 0;
  for (const index of [...kept].toSorted((a, b) => a - b)) {
    if (index > next) shown.push(`[… ${count(index - next, "line")} left out]`);
    shown.push(lines[index] ?? "");
    next = index + 1;
  }
  return shown.join("\n");
}

/** About a screenful. */
export const brief = (output: string): string => excerpt(output, 2400);

/** The one line that best names a failure. */
export function firstFailure(output: string): string {
  const lines = output.trim().split("\n");
  return headline(lines.find((line) => FAILURE.test(line) && !PASSING.test(line)) ?? lines.at(-1) ?? "", 200);
}
