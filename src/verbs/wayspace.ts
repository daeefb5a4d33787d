import prettyMs from "pretty-ms";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { blocks } from "../core/markdown.ts";
import { samplesOf, sliceEffect, type Comparison, type Estimate } from "../core/knowledge/slice-effect.ts";
import { grouped, indented, short } from "../core/text.ts";
import { lessonSentence, type WayspaceEntry } from "../core/knowledge/wayspace.ts";
import { readWayspace } from "../knowledge/wayspace.ts";
import { digestAll } from "../store/digests.ts";
import { placeOf } from "./place.ts";
import { defineVerb, flag, repoField } from "./verb.ts";

const FORMATS: Record<Comparison["measure"], (value: number) => string> = {
  "first-gate pass rate": (value) => `${Math.round(value * 100)}%`,
  tokens: (value) => grouped(Math.round(value)),
  milliseconds: (value) => prettyMs(value),
};

function effectTable(comparisons: readonly Comparison[]): string {
  const rows = comparisons.map(({ measure, given, withheld, verdict }) => {
    const format = FORMATS[measure];
    const cell = (estimate: Estimate | null): string =>
      estimate
        ? `${format(estimate.value)} (${format(estimate.low)} to ${format(estimate.high)}), n=${estimate.count}`
        : "too few shifts";
    return [measure === "milliseconds" ? "time" : measure, cell(given), cell(withheld), verdict];
  });
  return blocks(
    columns([["Per shift", "With the slice", "Without", "With it"], ...rows]),
    "Intervals are 95%. A verdict needs ten shifts in each group.",
  );
}

const HEADINGS: Record<WayspaceEntry["kind"], string> = {
  command: "Commands that passed",
  fix: "Failures, and what fixed them",
  convention: "Conventions",
};

function ledgerText(entries: readonly WayspaceEntry[]): string {
  const line = (entry: WayspaceEntry): string => {
    const source = `[${short(entry.commit)}, ${entry.channel}${entry.shift ? ` shift ${entry.shift}` : ""}]`;
    return `${lessonSentence(entry)} ${source}${entry.kind === "fix" ? `\n${indented(entry.diff.trimEnd())}` : ""}`;
  };
  const parts = Object.entries(HEADINGS).map(([kind, heading]) => {
    const lines = entries.filter((entry) => entry.kind === kind).map(line);
    return lines.length > 0 && `${heading}\n${indented(lines.join("\n"))}`;
  });
  return blocks(...parts) || "The wayspace is empty. It fills as gates go green.";
}

export const wayspace = defineVerb({
  runsIn: "caller",
  input: {
    effect: flag("Compare shifts that got the slice with those that a draw withheld it from."),
    repo: repoField,
  },
  async run({ effect, repo }, call) {
    const { repository } = await placeOf(call, repo);
    if (!effect) {
      const entries = readWayspace(call.home, repository);
      return ok<object>("wayspace", ledgerText(entries), { entries });
    }
    const sampled = digestAll(call.home, "samples", (channel) => ({
      commonDir: channel.repository.commonDir,
      samples: samplesOf(channel),
    }));
    const comparisons = sliceEffect(
      sampled.flatMap(({ commonDir, samples }) => (commonDir === repository.commonDir ? samples : [])),
    );
    return ok("effect", effectTable(comparisons), { comparisons });
  },
});
