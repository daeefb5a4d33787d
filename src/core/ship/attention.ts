/** What a person should look at before they merge a commit, worst first. Plain text, for a terminal or a fence. */

import type { Channel } from "../channel/channel.ts";
import { pathAndLine } from "../knowledge/findings.ts";
import { commentPlace, unansweredComments } from "./follow-ups.ts";
import { SURFACE_TITLES, uncleanSurfaces, type Inspection } from "./inspection.ts";
import { proofSentence } from "./proofs.ts";
import { isBlocking, reviewSentence, standingFindings, wasReviewed, type Finding } from "./review.ts";
import { withoutMeasurements } from "./sanitizer.ts";
import { unmergedBlocker } from "./stacks.ts";
import { headline, listed } from "../text.ts";

/** The reviewer's words, less any measurement, and what came of its test. */
export function findingText({ text, cites, by, proof }: Finding): string {
  const words = withoutMeasurements(text) || "(It spoke only of the run's cost, time or attempts.)";
  return [words, cites && `${by ? "The Critic cites" : "Cites"}: ${cites}`, proof && proofSentence(proof.result)]
    .filter(Boolean)
    .join("\n");
}

export const findingLine = (finding: Finding): string =>
  `${finding.severity} ${pathAndLine(finding)}: ${findingText(finding)}`;

/** A sentence for each way that a commit deletes, skips or narrows tests. */
export function testLosses({ gates, inspections }: Channel, head: string): string[] {
  const paths = inspections[head]?.weakened ?? [];
  const found = gates.flatMap((run) => (run.head === head && run.testLosses) || []);
  return [...new Set(found), ...(paths.length > 0 ? [`It deletes or skips tests in ${listed(paths)}.`] : [])];
}

/** From records alone, so that it can stand in the pull request too. */
export function shipConcerns(channel: Channel, head: string): string[] {
  const inspection = channel.inspections[head];
  const findings = standingFindings(channel, head);
  const blocker = unmergedBlocker(channel);
  const wasWanted = channel.crew.length > 0 || channel.reviews.length > 0;
  return [
    ...findings.filter(isBlocking).map(findingLine),
    ...(wasWanted && !wasReviewed(channel, head) ? [reviewSentence(channel, head)] : []),
    ...findings.filter(({ severity }) => severity === "should-fix").map(findingLine),
    ...(inspection?.missing.length ? [`The goal names ${listed(inspection.missing)}, which the diff lacks.`] : []),
    ...testLosses(channel, head),
    ...(inspection ? uncleanSurfaces(inspection) : []).map(({ name, state, details }) =>
      state === "failed"
        ? `The ${SURFACE_TITLES[name]} could not be compared: ${headline(details.join(" "), 200)}`
        : `Behaviour differs in the ${SURFACE_TITLES[name]}: ${headline(details.join("; "), 200)}`,
    ),
    ...(blocker ? [`It stacks on ${blocker}, which must merge first.`] : []),
  ];
}

/** What the forge has shown since the ship. Strangers' words come apart, so that they cannot crowd out the rest. */
export function forgeConcerns(channel: Channel, from: "trusted" | "strangers"): string[] {
  const { trouble, trunk, comments } = channel;
  if (from === "strangers")
    return comments
      .filter(({ trusted }) => !trusted)
      .map((comment) => `${commentPlace(comment)} (no write access, so no agent saw this): ${comment.text}`);
  return [
    ...(trouble?.conflict ? [`It conflicts with ${trunk.branch} in ${listed(trouble.conflict.paths)}.`] : []),
    ...(trouble?.checks ?? []).map(
      ({ name, step, alsoOnTrunk }) =>
        `The hosted check ${name} is red${step ? ` at ${step}` : ""}${alsoOnTrunk ? `, as it is on ${trunk.branch}` : ""}.`,
    ),
    ...unansweredComments(channel).map((comment) => `${commentPlace(comment)}: ${comment.text}`),
  ];
}

/** "help text same, JSON shapes undeclared, ..." */
export const behaviourSentence = ({ surfaces }: Inspection): string =>
  surfaces.map(({ name, state }) => `${SURFACE_TITLES[name]} ${state}`).join(", ");
