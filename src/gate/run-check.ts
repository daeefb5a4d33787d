import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Checkouts } from "../checkout/checkouts.ts";
import type { Check } from "../core/checks/checks.ts";
import { ranNoTests } from "../core/init/proposal.ts";
import type { CheckResult } from "../core/checks/verdict.ts";
import { runShell, type ShellOptions } from "../system/shell.ts";

const TURBO_REPLAYED = /^ *Tasks: +\d+ successful.*\n *Cached: +[1-9]\d* cached/m;

/** Runs one check in a checkout. A check with no command is `cannot-check`. */
export async function runCheckIn(
  checkouts: Checkouts,
  check: Check,
  options: Omit<ShellOptions, "env">,
): Promise<CheckResult> {
  const { name, command } = check;
  if (check.command === null) return { name, verdict: "cannot-check", command, output: check.why, ms: 0 };
  // `--force=false` beats the variable that tells turbo to replay nothing, so its cache starts empty too.
  const cache = join(tmpdir(), `wayari-turbo-${randomUUID()}`);
  const env = { ...checkouts.checkEnvOf(options.cwd), TURBO_CACHE_DIR: cache };
  const { passed, output, ms } = await runShell(check.command, { ...options, env }).finally(() =>
    rmSync(cache, { recursive: true, force: true }),
  );
  if (passed && TURBO_REPLAYED.test(stripVTControlCharacters(output))) {
    const why = "turbo replayed a cached result. Take `--force=false` or `TURBO_FORCE` out of the command.";
    return { name, verdict: "cannot-check", command, output: `${why}\n${output}`, ms };
  }
  if (passed && name === "tests" && ranNoTests(output)) {
    return { name, verdict: "cannot-check", command, output: `It found no test to run.\n${output}`, ms };
  }
  return { name, verdict: passed ? "pass" : "fail", command, output, ms };
}
