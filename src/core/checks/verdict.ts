/** What a gate found. It fails closed: only `pass` and `unchanged` let a change through. */

export const CANONICAL_CHECKS = ["typecheck", "build", "tests"] as const;
export type CanonicalCheck = (typeof CANONICAL_CHECKS)[number];

export type Verdict = "pass" | "fail" | "cannot-check" | "unchanged";

/** Why one test file ran, or was left out. */
export interface TestChoice {
  file: string;
  ran: boolean;
  why: string;
}

export interface CheckResult {
  name: string;
  verdict: Verdict;
  command: string | null;
  /** What it printed, cut down to its failures when that is long. */
  output: string;
  ms: number;
  /**
   * Set when the branch edited this check's command, its own passes, and only the trunk's fails.
   * A person approves the edit by this fingerprint.
   */
  dispute?: string;
  /** Test files, where the runner is known. */
  files?: { ran: number; total: number };
  /** Only when the gate is asked to explain. */
  choices?: TestChoice[];
  /** One line for people: how much ran and why, or the trunk's last answer beside `unchanged`. */
  note?: string;
  /** Test files that failed, then passed on the same code. On a check that failed, nothing else did. */
  flaky?: string[];
  /** All that failed also fails at the base, so the change is not the cause. */
  alreadyRed?: boolean;
}

export interface GateResult {
  checks: CheckResult[];
  ms: number;
  /** What a green does not say: tests that the change deleted, skipped or narrowed, and whether new ones fail at the base. */
  cautions?: string[];
  /** Those of the cautions that tell of tests deleted, skipped or narrowed. */
  testLosses?: string[];
}

export function failedChecks({ checks }: Pick<GateResult, "checks">): CheckResult[] {
  return checks.filter(({ verdict }) => verdict !== "pass" && verdict !== "unchanged");
}

export function isGreen(result: Pick<GateResult, "checks">): boolean {
  const ran = new Set(result.checks.map(({ name }) => name));
  return CANONICAL_CHECKS.every((name) => ran.has(name)) && failedChecks(result).length === 0;
}

export function failedNames(result: Pick<GateResult, "checks">): string[] {
  return failedChecks(result).map(({ name, verdict }) =>
    verdict === "cannot-check" ? `${name} (cannot-check)` : name,
  );
}

/** The fingerprints that a person must approve, when nothing else stands between this gate and green. */
export function disputesOf(result: GateResult): string[] {
  const failed = failedChecks(result);
  return failed.every(({ dispute }) => dispute) ? failed.flatMap(({ dispute }) => dispute ?? []) : [];
}
