/** When the whole gate runs on the trunk, and what its last answer was. */

import type { Agenda } from "./agenda.ts";
import { owesTrunkGate, type Channel } from "./channel.ts";
import type { Observed } from "./effects.ts";
import { listed, short } from "../text.ts";
import type { Timers } from "../timers.ts";
import { failedNames, isGreen, type CheckResult, type GateResult } from "../checks/verdict.ts";

/** In the repository's journal. */
export interface TrunkGated {
  type: "trunk-gated";
  root: string;
  branch: string;
  commit: string;
  /** `unknown`: the gate could not run, as when set-up fails. */
  verdict: "green" | "red" | "unknown";
  checks: CheckResult[];
  /** What failed, or why the gate could not run. */
  cause: string;
  /** The merge that it followed, with the paths that the merge changed. */
  after: { channel: string; paths: string[] } | null;
  /** A later commit had already been judged, so this says nothing of where the trunk stands. */
  superseded?: true;
}

/** What a passing check printed stays in its log, and out of every journal. */
export const checksToKeep = ({ checks }: GateResult): CheckResult[] =>
  checks.map((check) => (check.verdict === "pass" ? { ...check, output: "" } : check));

export function trunkAnswer(result: GateResult): Pick<TrunkGated, "verdict" | "checks" | "cause"> {
  const checks = checksToKeep(result);
  return { verdict: isGreen(result) ? "green" : "red", checks, cause: listed(failedNames(result)) };
}

export function decideTrunkGate(agenda: Agenda, channel: Channel, observed: Observed, timers: Timers): void {
  if (owesTrunkGate(channel)) {
    if (channel.serial && !channel.admitted) {
      if (observed.blockedBy === null) agenda.record({ type: "admitted" });
      return agenda.lookAgainIn(timers.tick);
    }
    return agenda.runEvery(timers.poll, { kind: "gate-trunk", occasion: "merge" });
  }
  const first = channel.kind ? undefined : channel.shifts[0];
  if (!first?.launchedAt || channel.trunkGated || channel.serial || channel.ending || channel.stopped) return;
  // A shift that is over in a moment should not have its own gate wait behind the trunk's.
  const from = first.launchedAt + timers.prove;
  if ((first.endedAt ?? Infinity) > from && agenda.reached(from))
    agenda.runEvery(timers.poll, { kind: "gate-trunk", occasion: "first-shift" });
}

/** The last answer for each branch. A gate that could not run does not take back a red. */
export function standingVerdicts(events: readonly TrunkGated[]): TrunkGated[] {
  const byBranch = new Map<string, TrunkGated>();
  for (const event of events) {
    if (event.superseded) continue;
    if (event.verdict !== "unknown" || byBranch.get(event.branch)?.verdict !== "red") byBranch.set(event.branch, event);
  }
  return [...byBranch.values()];
}

export function trunkSentence({ root, branch, commit, verdict, cause, after }: TrunkGated): string {
  const where = `${branch} of ${root}, at ${short(commit)}${after ? ` after ${after.channel} merged` : ""}`;
  if (verdict === "green") return `The trunk is green: ${where}.`;
  return verdict === "red"
    ? `The trunk is red on ${cause}: ${where}.`
    : `The trunk could not be gated: ${where}. ${cause}`;
}
