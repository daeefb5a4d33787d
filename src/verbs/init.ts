import { join, resolve } from "node:path";
import prettyMs from "pretty-ms";
import * as z from "zod/mini";
import { locateRepository } from "../checkout/repository.ts";
import { columns } from "../core/columns.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { workEnvironment } from "../core/environment.ts";
import { brief } from "../core/excerpt.ts";
import { blocks } from "../core/markdown.ts";
import { CONFIG_FILE } from "../core/names.ts";
import { refuse, Refused } from "../core/refusal.ts";
import { headline, indented, lastLines, listed, shellLine } from "../core/text.ts";
import { failedChecks, type CheckResult } from "../core/checks/verdict.ts";
import { findTrunk, freshTrunk } from "../forge/trunk.ts";
import { runTrial, type Trial } from "../gate/trial.ts";
import { acceptConfig, declarationsOf, trunkFiles } from "../store/declarations.ts";
import { readSettings } from "../store/settings.ts";
import { readText } from "../system/files.ts";
import { Git } from "../system/git.ts";
import { editLine } from "../system/programs.ts";
import { defineVerb, described, flag, optionalText, repoField } from "./verb.ts";

/** The checkout's wayari.json, where the person has changed it. One that is merely behind the trunk does not count. */
async function editedConfig(git: Git, commit: string, committed: string | null): Promise<string | null> {
  const text = readText(join(git.dir, CONFIG_FILE));
  const base = await git.ask(["merge-base", "HEAD", commit]);
  const known = [committed, base && (await git.fileAt(base, CONFIG_FILE))];
  // git may have given the checkout other line ends than the commit has.
  return known.some((other) => other?.replaceAll("\r", "") === text?.replaceAll("\r", "")) ? null : text;
}

/** Config faults point at `init`, so here each must point at its file. */
function pointAtFile(error: unknown, dir: string, again: string): never {
  if (!(error instanceof Refused) || error.refusal.next[0] !== "wayari init") throw error;
  const isManifest = /^(?:"wayari" in )?package\.json/.test(error.message);
  const advice = isManifest
    ? "Mend it, and commit it to the trunk."
    : "Mend it in your checkout; --accept takes it with no commit.";
  refuse(
    "bad-config",
    `${error.message} ${advice}`,
    editLine(join(dir, isManifest ? "package.json" : CONFIG_FILE)),
    again,
  );
}

function whatToDo({ name, verdict, command, output }: CheckResult, isProposed: boolean): string {
  const declare = `name a command under "checks.${name}" in ${CONFIG_FILE}`;
  if (verdict === "cannot-check") {
    const remedy = name === "tests" ? `Commit a first test, or ${declare}.` : `To go on, ${declare}.`;
    return `${name} has no real command, and Wayari found none to propose. ${output} ${remedy}`;
  }
  const remedy = isProposed
    ? `Mend the cause, or ${declare}. It may be this one, if a channel is to mend it.`
    : "Every gate is red until that is mended, on the trunk or by the channel itself.";
  return `${name} fails in a fresh checkout of the trunk, at \`${command}\`:\n${indented(brief(output))}\n${remedy}`;
}

function faultsOf({ setupFault, checks, additions }: Trial): string[] {
  if (setupFault) return [`${setupFault}\nMend the cause, or give the right lines under "setup" in ${CONFIG_FILE}.`];
  return failedChecks({ checks }).map((check) => whatToDo(check, check.name in additions.checks));
}

export const init = defineVerb({
  runsIn: "caller",
  input: {
    repo: repoField,
    accept: flag("Take the config as the trunk's. The first pull request carries it there."),
    base: optionalText("The branch to treat as the trunk, in place of the default branch."),
    forge: described(z.optional(z.literal("local")), "local: use your own branch, whatever the remote is."),
  },
  async run({ repo, accept = false, base, forge }, { home, cwd, env, signal, progress }) {
    const { timers } = readSettings(home);
    const { repository, git } = await locateRepository(resolve(cwd, repo ?? "."), env);
    const trunk = await findTrunk(git.at(repository.root), { base, forge }, timers.network);
    const commit = await freshTrunk(git, trunk, timers.network);
    const flags = (where: string | undefined): string =>
      shellLine(
        Object.entries({ repo: where, base, forge }).flatMap(([name, value]) => (value ? [`--${name}`, value] : [])),
      );
    const line = (words: string): string => `wayari ${words} ${flags(repo && git.dir)}`.trim();
    const again = line(accept ? "init --accept" : "init");

    const { manifest, committed, carried, indent } = await trunkFiles(home, repository, git, commit);
    const edited = await editedConfig(git, commit, committed);
    const inForce = carried ?? committed;
    const existing = edited ?? inForce;
    const workEnv = workEnvironment(env, repository.root);
    let trial: Trial;
    try {
      const declared = declarationsOf(
        manifest,
        existing,
        " on the trunk",
        edited === null ? undefined : " in your checkout",
      );
      const surroundings = {
        home,
        repository,
        git: new Git(repository.commonDir, workEnv),
        env: workEnv,
        timers,
        signal,
        progress,
      };
      trial = await runTrial({ ...surroundings, commit, declared, existing, indent });
    } catch (error) {
      pointAtFile(error, git.dir, again);
    }

    const { text, checks, leftOut, additions, setupFault } = trial;
    const failed = failedChecks(trial);
    // A command of the repository's own that fails may be the very thing that a channel is to mend.
    const isUsable =
      !setupFault && failed.every(({ name, verdict }) => verdict === "fail" && !(name in additions.checks));
    const isNew = text !== null && text !== inForce;
    const accepted = accept && isUsable && isNew;
    if (accepted) acceptConfig(home, repository, { text, replaces: committed });

    const notes = [
      ...trial.notes,
      ...leftOut.map(
        ({ name, source, command, output }) =>
          `Left out ${name}, from ${source}, as \`${command}\` did not pass here: ${headline(lastLines(output, 3), 200)}`,
      ),
    ];
    if (edited !== null) {
      const aside =
        text === edited ? "" : " git will not merge over an uncommitted file, so once it is accepted, put yours aside.";
      notes.push(`This starts from the ${CONFIG_FILE} in your checkout, which the trunk does not have.${aside}`);
    }
    const data = { config: text, changed: isNew, accepted, checks, leftOut, notes };
    const outcome = accepted
      ? `Accepted. It counts as ${trunk.branch}'s config from now on, and the first pull request carries it.`
      : isNew
        ? `Nothing is stored${isUsable ? " until you accept it" : ""}.`
        : "There is nothing to add.";
    const faults = faultsOf(trial);
    if (faults.length === 0) {
      const message = blocks(
        ...notes,
        `${listed(checks.map(({ name }) => name))} pass in a fresh checkout of ${trunk.branch}. ${outcome}`,
      );
      const reason = accepted ? "accepted" : isNew ? "proposed" : "nothing-to-add";
      return ok(reason, message, data, [reason === "proposed" ? line("init --accept") : line('start "<goal>"')]);
    }
    const reason = setupFault
      ? "setup-failed"
      : failed.some(({ verdict }) => verdict === "cannot-check")
        ? "cannot-check"
        : "check-failed";
    const next = !isUsable
      ? [editLine(join(git.dir, CONFIG_FILE)), again]
      : [isNew && !accepted ? line("init --accept") : line('start "<goal>"')];
    return actionRequired({ reason, message: blocks(...notes, ...faults, outcome), next }, data);
  },
  render({ message, data }) {
    const rows = data.checks.map(({ name, verdict, command, ms }) => [
      name,
      verdict,
      command ? prettyMs(ms) : "",
      headline(command ?? "", 70),
    ]);
    return blocks(data.changed && `${CONFIG_FILE}:\n${indented(data.config?.trimEnd() ?? "")}`, columns(rows), message);
  },
});
