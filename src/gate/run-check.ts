import type { Checkouts } from "../checkout/checkouts.ts";
import type { Check } from "../core/checks/checks.ts";
import { ranNoTests } from "../core/init/proposal.ts";
import type { CheckResult } from "../core/checks/verdict.ts";
import { runShell, type ShellOptions } from "../system/shell.ts";

/** Runs one check in a checkout. A check with no command is `cannot-check`. */
export async function runCheckIn(
  checkouts: Checkouts,
  check: Check,
  options: Omit<ShellOptions, "env">,
): Promise<CheckResult> {
  const { name, command } = check;
  if (check.command === null) return { name, verdict: "cannot-check", command, output: check.why, ms: 0 };
  const { passed, output, ms } = await runShell(check.command, { ...options, env: checkouts.checkEnvOf(options.cwd) });
  if (passed && name === "tests" && ranNoTests(output)) {
    return { name, verdict: "cannot-check", command, output: `It found no test to run.\n${output}`, ms };
  }
  return { name, verdict: passed ? "pass" : "fail", command, output, ms };
}
