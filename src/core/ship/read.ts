/** What a person reads before they merge, in parts, for a terminal or the dock to lay out. */

import { isTaken, type Channel } from "../channel/channel.ts";
import { isGreen } from "../checks/verdict.ts";
import { costOf, costPhrase, type Plan } from "../money/spend.ts";
import { count, listed, unique } from "../text.ts";
import { isHosted } from "../trunk.ts";
import { behaviourSentence, forgeConcerns, shipConcerns } from "./attention.ts";
import { followUpCause } from "./follow-ups.ts";
import type { Surface } from "./inspection.ts";
import { builderNotes, gateRemarks, gateSentence, modelsOf } from "./receipts.ts";
import { reviewSentence, standingFindings, type Finding } from "./review.ts";

export interface Read {
  head: string;
  /** Worst first. */
  attention: string[];
  /** What the builders say they did, newest first. */
  summaries: string[];
  findings: Finding[];
  behaviour: Surface[];
  checks: { name: string; verdict: string }[];
  record: string[];
}

export function readOf(channel: Channel, head: string, plan: Plan | null): Read {
  const notes = (kind: "summary" | "doubt"): string[] =>
    builderNotes(channel, kind)
      .map(({ member, text }) => `${member}${kind === "doubt" ? " doubts" : ""}: ${text}`)
      .toReversed();
  const { gates, shifts, followUps, pushError, grant, trouble, readyHead, ending } = channel;
  const inspection = channel.inspections[head];
  const gate = gates.findLast((run) => run.head === head) ?? gates.at(-1);
  const reds = gates.filter((run) => !isGreen(run)).length;
  const attention = [
    ...forgeConcerns(channel, "trusted"),
    ...shipConcerns(channel, head),
    ...(grant?.refusal && !ending ? [`The grant's last try stopped: ${grant.refusal.message}`] : []),
    ...(pushError ? [`The last push failed: ${pushError}`] : []),
    ...channel.requests.flatMap(({ answer, act }) => (answer === "approved" ? `You approved: ${act}` : [])),
    ...notes("doubt"),
    ...forgeConcerns(channel, "strangers"),
  ];
  const crew = unique(shifts.map((shift) => `${shift.member} on ${modelsOf(shift)}`));
  const record = [
    gate && `Gate: ${gateSentence(gate)}${reds > 0 ? ` (${reds} of ${count(gates.length, "gate")} red)` : ""}`,
    ...gateRemarks(channel, head).filter((remark) => !attention.includes(remark)),
    isHosted(channel.trunk) &&
      readyHead &&
      !ending &&
      !trouble?.checks.length &&
      "Hosted checks: none is known to be red. The merge asks the forge, and needs them all to have passed.",
    reviewSentence(channel, head),
    inspection && `Behaviour: ${behaviourSentence(inspection)}`,
    followUps.length > 0 && `Followed up on ${followUps.map(followUpCause).join("; then on ")}`,
    isTaken(channel) && "A person wrote this change.",
    shifts.length > 0 && `${count(shifts.length, "shift")}: ${listed(crew)}. Cost: ${costPhrase(costOf(shifts, plan))}`,
  ].filter((line) => typeof line === "string");
  return {
    head,
    attention,
    summaries: notes("summary"),
    findings: standingFindings(channel, head),
    behaviour: inspection?.surfaces ?? [],
    checks: gate?.checks.map(({ name, verdict }) => ({ name, verdict })) ?? [],
    record,
  };
}
