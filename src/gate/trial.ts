/** Proposes a config, and tries its set-up and every check in a throw-away checkout of the trunk. */

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Checkouts, type CheckoutsOptions } from "../checkout/checkouts.ts";
import { filesToCopy, secretsInCopies } from "../checkout/copied-files.ts";
import { checkoutPath } from "../checkout/repository.ts";
import { dirtyPaths, discard } from "../checkout/unsaved.ts";
import { planChecks } from "../core/checks/checks.ts";
import type { Declarations } from "../core/config.ts";
import { CONFIG_FILE } from "../core/names.ts";
import { configText, propose, ranNoTests, withAdditions, type Additions } from "../core/init/proposal.ts";
import { Refused } from "../core/refusal.ts";
import { secretsInEnvironment } from "../core/secrets.ts";
import { listed } from "../core/text.ts";
import type { CheckResult } from "../core/checks/verdict.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import { waitForLock } from "../system/lock.ts";
import { Redactor } from "../system/redaction.ts";
import { waitForGateSlot } from "./queue.ts";
import { runCheckIn } from "./run-check.ts";
import { surveyOf } from "./survey.ts";

export interface TrialOrder extends Omit<CheckoutsOptions, "config"> {
  commit: string;
  declared: Declarations;
  /** The wayari.json that the proposal adds to. */
  existing: string | null;
  indent: string;
  progress: (text: string) => void;
}

export interface Trial {
  /** wayari.json with the additions, or null when the repository needs none. */
  text: string | null;
  additions: Additions;
  /** Why set-up failed, in which case no check ran. */
  setupFault: string | null;
  checks: CheckResult[];
  /** The proposed extra checks that failed. */
  leftOut: (CheckResult & { source: string })[];
  notes: string[];
}

async function tryIn(checkout: Git, order: TrialOrder): Promise<Trial> {
  const { home, repository, declared, existing, indent, signal, progress } = order;
  const { dir } = checkout;
  const own = order.git.at(repository.root);
  const survey = await surveyOf(checkout, own, declared);
  const { additions, extras, notes } = propose(survey);
  const config = withAdditions(declared.config, additions);
  const checkouts = new Checkouts({ ...order, config });
  const redactor = new Redactor({
    known: [...secretsInEnvironment(order.env), ...secretsInCopies(own.dir, await filesToCopy(own, config))],
    paths: { [dir]: "." },
    isPublic: () => Promise.resolve(false),
  });
  const trial: Trial = {
    text: configText(existing, additions, indent),
    additions,
    setupFault: null,
    checks: [],
    leftOut: [],
    notes,
  };
  if (trial.text !== null) {
    // The first pull request carries it, so a formatter's check must see it. A link of that name would lead elsewhere.
    rmSync(join(dir, CONFIG_FILE), { force: true });
    writeFileSync(join(dir, CONFIG_FILE), trial.text);
  }

  using _turn = config.serial ? await waitForLock(home.repository(repository, "serial.lock"), signal) : null;
  using _slot = await waitForGateSlot(home, () => progress("Waiting for a gate slot."), signal);
  progress("Setting up a fresh checkout.");
  try {
    await checkouts.setUp(dir);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return { ...trial, setupFault: await redactor.mask(error.message.replace(` in ${dir},`, "")) };
  }

  const known = new Set((await dirtyPaths(checkout)).map(({ path }) => path));
  const proposed = { config, scripts: declared.scripts };
  for (const check of planChecks(proposed, proposed, [], survey.packageManager)) {
    const { name } = check;
    if (check.command) progress(`Trying ${name}.`);
    const result = await runCheckIn(checkouts, check, { cwd: dir, limit: order.timers.check, signal });
    if (name.endsWith("tests") && name in additions.checks && ranNoTests(result.output)) {
      Object.assign(result, { verdict: "cannot-check", output: `\`${check.command}\` found no test to run.` });
      delete additions.checks[name];
    }
    const written = (await dirtyPaths(checkout)).filter(({ path }) => !known.has(path));
    const paths = listed(
      written.map(({ path }) => path),
      5,
    );
    const source = extras[name];
    if (source && result.verdict === "pass" && written.length > 0)
      Object.assign(result, { verdict: "fail", output: `It writes ${paths}, which git does not ignore.` });
    result.output = result.verdict === "pass" ? "" : await redactor.mask(result.output);
    if (source && result.verdict !== "pass") {
      delete additions.checks[name];
      trial.leftOut.push({ ...result, source });
      await discard(checkout, written);
      continue;
    }
    trial.checks.push(result);
    for (const { path } of written) known.add(path);
    if (written.length > 0)
      notes.push(
        `${name} writes ${paths}, which git does not ignore. Gates are faster once .gitignore covers what checks write.`,
      );
  }
  return { ...trial, text: configText(existing, additions, indent) };
}

export async function runTrial(order: TrialOrder): Promise<Trial> {
  const { home, repository, declared, signal } = order;
  using _lock = await waitForLock(home.create().repository(repository, "init.lock"), signal);
  // One name for each repository, so that the next trial clears away one that was killed.
  const dir = checkoutPath(repository, `init.${fingerprint(home.root, repository.commonDir)}`);
  // Set-up waits for the proposal, which needs the files.
  const bare = new Checkouts({ ...order, config: { ...declared.config, setup: [], copy: [] } });
  return await bare.throwAway(dir, order.commit, (checkout) => tryIn(checkout, order));
}
