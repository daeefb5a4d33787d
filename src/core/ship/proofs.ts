/** Judges a reviewer's test from several runs of it. */

import type { ProofResult } from "./review.ts";
import { clipped } from "../text.ts";

export const PROOF_RUNS = 3;

/** How node, jest, vitest, chai, pytest and cargo word an assertion that did not hold. */
const ASSERTION =
  /AssertionError|ERR_ASSERTION|^\s*(?:Error: )?expect\(.*\)\.|^E\s+assert\b|\bassertion\b.*\bfailed\b/i;
const COMPARED = /^\s*(?:[+-] )?(?:expected|received|actual|left|right)\b.*:|^\s*\S+ !==? \S+$/i;

/** What failed, with the values that it compared. */
function assertionIn(output: string): string | null {
  const lines = output.split("\n");
  if (!lines.some((line) => ASSERTION.test(line))) return null;
  const telling = lines.filter((line) => ASSERTION.test(line) || COMPARED.test(line));
  return [...new Set(telling.map((line) => line.replace(/\(?\d[\d.]* ?m?s\)?$/, "").trim()))].join("\n");
}

export function judgeProof(runs: readonly { passed: boolean; output: string }[]): ProofResult {
  if (runs.every(({ passed }) => passed)) return { verdict: "passes", detail: "" };
  if (runs.some(({ passed }) => passed)) return { verdict: "unsteady", detail: "" };
  const assertions = new Set(runs.map(({ output }) => assertionIn(output)));
  if (assertions.size > 1) return { verdict: "unsteady", detail: "" };
  const [assertion] = assertions;
  return assertion
    ? { verdict: "red", detail: clipped(assertion, 500) }
    : { verdict: "broken", detail: clipped(runs[0]?.output ?? "", 400) };
}

const VERDICTS: Record<ProofResult["verdict"], string> = {
  red: `Proved: its test failed on the same assertion in each of ${PROOF_RUNS} runs.`,
  passes: "Not proved: its test passes.",
  unsteady: "Not proved: its test does not fail the same way each time.",
  broken: "Not proved: its test fails before it reaches an assertion.",
  "not-run": "Not proved: its test could not be run.",
};

export const proofSentence = (result: ProofResult | undefined): string =>
  result ? `${VERDICTS[result.verdict]} ${result.detail}`.trim() : "Its test has not been run yet.";
