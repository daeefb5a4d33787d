import { resolve } from "node:path";
import prettyMs from "pretty-ms";
import * as z from "zod/mini";
import { locateRepository, trunkCheckout } from "../checkout/repository.ts";
import { columns } from "../core/columns.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { workEnvironment } from "../core/environment.ts";
import { PIPELINES, takesNoShortcuts } from "../core/channel/pipeline.ts";
import type { Shard } from "../core/checks/reach/shards.ts";
import { wrongCall } from "../core/refusal.ts";
import { indented, listed, shellWord, unique } from "../core/text.ts";
import { trunkAnswer } from "../core/channel/trunk-gate.ts";
import { trunkRef } from "../core/trunk.ts";
import { failedChecks, failedNames, isGreen } from "../core/checks/verdict.ts";
import { findTrunk } from "../forge/trunk.ts";
import { runGate } from "../gate/gate.ts";
import { ProgressDisplay } from "../gate/progress.ts";
import { waitForShiftsToEnd } from "../gate/turn.ts";
import { listChannels } from "../store/channels.ts";
import { declarationsIn } from "../store/declarations.ts";
import { readSettings } from "../store/settings.ts";
import { approvedFingerprints, checkoutsOf } from "../core/channel/channel.ts";
import { trunkVerdicts } from "../store/trunk-verdicts.ts";
import { waitForLock } from "../system/lock.ts";
import { gatePlan } from "./gate-plan.ts";
import { defineVerb, described, flag, optionalText } from "./verb.ts";

const STAGES = unique(Object.values(PIPELINES).flat());

function shardOf(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,3})\/(\d{1,3})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count)
    wrongCall(
      "bad-shard",
      `--shard takes i/n, with i from 1 to n and n under 1,000. It was given "${text}".`,
      "wayari gate --shard 1/2",
    );
  return { index, count };
}

export const gate = defineVerb({
  runsIn: "caller",
  input: {
    dir: optionalText("The checkout, uncommitted work included. The default is the one you stand in."),
    repo: optionalText("The same as <dir>."),
    stage: described(z.optional(z.enum(STAGES)), "One stage's gate, as a channel runs it."),
    full: flag("Run every check in full, with no shortcut."),
    explain: flag("Say why each test file ran or was left out."),
    trunk: flag("Run everything at the trunk's head, in a fresh checkout, and record the proof."),
    shard: optionalText("i/n: run one of n parts of the chosen test files, such as 2/4."),
  },
  positionals: ["dir"],
  async run(
    { dir, repo, stage, full = false, explain, trunk: onTrunk, shard },
    { home, cwd, env, signal, progress, terminal },
  ) {
    if (shard !== undefined && (onTrunk || full))
      wrongCall(
        "bad-shard",
        `--shard runs a part, and --${full ? "full" : "trunk"} runs it all.`,
        "wayari gate --shard 1/2",
      );
    if (stage === "ship")
      wrongCall("no-gate", "The ship stage has no gate: what follows it is your merge.", "wayari gate --stage build");
    const { repository, git } = await locateRepository(resolve(cwd, dir ?? repo ?? "."), env);
    const { setup = [] } = declarationsIn(git.dir).config;
    const channel = listChannels(home, "unsettled").channels.find((live) => checkoutsOf(live).includes(git.dir));
    if (stage === "plan")
      return ok("green", "The plan names only files that are real or declared new.", await gatePlan(git, channel));
    // A checkout with no default branch in it, as CI makes, is compared with its own last commit.
    const trunk = channel?.trunk ?? (await findTrunk(git.at(repository.root), {}, null).catch(() => null));
    const trunkCommit =
      (trunk && ((await git.findCommit(trunkRef(trunk))) ?? (await git.findCommit(`refs/heads/${trunk.branch}`)))) ??
      (await git.commitOf("HEAD"));
    await waitForShiftsToEnd(home, repository, progress, signal);
    // The daemon's trunk gates use the same checkout.
    using _trunkTurn = onTrunk
      ? await waitForLock(home.create().repository(repository, "trunk-gate.lock"), signal)
      : null;
    using display = new ProgressDisplay(progress, terminal?.output ?? null);
    const result = await runGate(
      {
        repository,
        dir: onTrunk ? trunkCheckout(home, repository) : git.dir,
        throwAwayAt: onTrunk ? trunkCommit : null,
        ...(onTrunk && { trunk: true }),
        explain,
        shard: shard === undefined ? undefined : shardOf(shard),
        trunkCommit,
        pinnedChecks: (!onTrunk && channel?.pinnedChecks) || [],
        approved: channel ? approvedFingerprints(channel) : [],
        full: full || takesNoShortcuts(stage),
        timers: readSettings(home).timers,
      },
      {
        home,
        env: workEnvironment(env, git.dir === repository.root ? null : repository.root),
        signal,
        onProgress: (step) => display.show(step),
      },
    );
    if (onTrunk && trunk) {
      const answer = trunkAnswer(result);
      // The output is on the person's screen, and nothing has masked it for keeping.
      const checks = answer.checks.map(({ name, verdict, command, ms }) => ({
        name,
        verdict,
        command,
        ms,
        output: "",
      }));
      trunkVerdicts(home, repository).append({
        type: "trunk-gated",
        root: repository.root,
        branch: trunk.branch,
        commit: trunkCommit,
        after: null,
        ...answer,
        checks,
      });
    }
    if (isGreen(result)) return ok("green", `The gate is green, in ${prettyMs(result.ms)}.`, result);
    const cannotCheck = failedChecks(result).some(({ verdict }) => verdict === "cannot-check");
    const next = cannotCheck
      ? `wayari init --repo ${shellWord(git.dir)}`
      : `wayari gate ${shellWord(git.dir)}${onTrunk ? " --trunk" : ""}`;
    const aside =
      setup.length > 0 && !onTrunk
        ? ` It took the checkout as it stands, without the repository's set-up: ${setup.join(" && ")}`
        : "";
    return actionRequired(
      { reason: "gate-red", message: `The gate is red on ${listed(failedNames(result))}.${aside}`, next: [next] },
      result,
    );
  },
  render({ message, data }) {
    const outputs = failedChecks(data).map(({ name, output }) => `${name}:\n${indented(output)}\n\n`);
    const rows = data.checks.map(({ name, verdict, ms, command }) => [
      name,
      verdict,
      command && verdict !== "unchanged" ? prettyMs(ms) : "",
      command ?? "",
    ]);
    const choices = data.checks
      .flatMap((check) => check.choices ?? [])
      .map(({ file, ran, why }) => [ran ? "ran" : "skipped", file, why]);
    const notes = [
      ...data.checks.flatMap(({ name, note }) => (note ? `${name}: ${note}` : [])),
      ...(data.cautions ?? []),
    ];
    const parts = [choices.length > 0 && columns(choices), columns(rows), notes.join("\n"), message];
    return `${outputs.join("")}${parts.filter(Boolean).join("\n\n")}`;
  },
});
