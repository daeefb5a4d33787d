/** Findings: what a person, a reviewer or a red trunk has pinned to a path. */

import type { Stamped } from "../channel/events.ts";
import { short } from "../text.ts";
import type { TrunkGated } from "../channel/trunk-gate.ts";

export const SEVERITIES = ["blocking", "should-fix", "note"] as const;

export interface PinnedFinding {
  id: string;
  path: string;
  line: number | null;
  severity: (typeof SEVERITIES)[number];
  text: string;
  by: "a person" | "a reviewer" | "the Critic" | "a hunter" | "the trunk's gate";
  channel: string | null;
  commit: string | null;
}

export type FindingEvent =
  | { type: "finding-pinned"; finding: PinnedFinding }
  | { type: "finding-resolved"; id: string; path: string };

/** Oldest first. A red trunk's findings stand on the merged paths until that trunk is green again. */
export function openFindings(events: readonly Stamped<FindingEvent | TrunkGated>[]): Stamped<PinnedFinding>[] {
  const open = new Map<string, Stamped<PinnedFinding>>();
  /** By each branch that stands red, its findings. */
  const ofTrunk = new Map<string, string[]>();
  for (const event of events) {
    if (event.type === "finding-pinned") open.set(event.finding.id, { ...event.finding, at: event.at });
    else if (event.type === "finding-resolved") open.delete(event.id);
    else if (event.superseded && !(event.verdict === "red" && ofTrunk.has(event.branch))) continue;
    else if (event.verdict === "green") {
      for (const id of ofTrunk.get(event.branch) ?? []) open.delete(id);
      ofTrunk.delete(event.branch);
    } else if (event.verdict === "red") {
      const { commit, branch, cause, at, after } = event;
      const text = `${branch} was red on ${cause} after this file's change merged`;
      const ids = (after?.paths ?? []).map((path, index) => {
        const id = `${short(commit)}-${index + 1}`;
        open.set(id, {
          id,
          path,
          line: null,
          severity: "blocking",
          text,
          by: "the trunk's gate",
          channel: after?.channel ?? null,
          commit,
          at,
        });
        return id;
      });
      ofTrunk.set(branch, [...(ofTrunk.get(branch) ?? []), ...ids]);
    }
  }
  return [...open.values()];
}

export const pathAndLine = ({ path, line }: Pick<PinnedFinding, "path" | "line">): string =>
  line ? `${path}:${line}` : path;
