/** Runs the whole gate on the trunk: at each merge's commit, and while a first shift works on a trunk that has no proof. */

import { once } from "node:events";
import { rmSync } from "node:fs";
import { trunkCheckout } from "../checkout/repository.ts";
import { workshopOf } from "../checkout/workshop.ts";
import type { TrunkOccasion } from "../core/channel/channel.ts";
import { ownCheckNames } from "../core/checks/checks.ts";
import { messageOf } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { standingVerdicts, trunkAnswer, type TrunkGated } from "../core/channel/trunk-gate.ts";
import { freshTrunk } from "../forge/trunk.ts";
import { hasProof } from "../gate/has-proof.ts";
import { awaitGateJob, endJob } from "../gate/job.ts";
import { pathsChangedAt } from "../knowledge/changed-paths.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { trunkDeclarations } from "../store/declarations.ts";
import { trunkVerdicts } from "../store/trunk-verdicts.ts";
import { namesIn } from "../system/files.ts";
import { waitForLock } from "../system/lock.ts";

type Answer = Pick<TrunkGated, "verdict" | "checks" | "cause">;

/** By repository, the last gate to ask for a turn. The lock alone would let them through in any order. */
const lastInLine = new Map<string, Promise<unknown>>();

async function mergeOf(context: ChannelContext): Promise<TrunkGated["after"]> {
  const { id, ending, changes, readyHead } = context.channel;
  if (ending?.kind !== "merged") return null;
  // Somebody may have pushed to the pull request, and merged it on the forge.
  const head = changes[ending.head] ? ending.head : (readyHead ?? ending.head);
  return { channel: id, paths: await pathsChangedAt(context, head) };
}

async function runOnTrunk(context: ChannelContext, commit: string): Promise<Answer> {
  const { channel, home, git, settings } = context;
  const { repository } = channel;
  const { redactor } = await workshopOf(context);
  // A check that the trunk has gained since has no command at this commit.
  const declared = await trunkDeclarations(home, repository, git, commit);
  // Only the newest run's logs are kept. An older one may still be running, if its daemon was killed.
  for (const older of namesIn(home.repository(repository, "trunk-gates")).filter((name) => name !== commit)) {
    await endJob(home.repository(repository, "trunk-gates", older));
    rmSync(home.repository(repository, "trunk-gates", older), { recursive: true });
  }
  const result = await awaitGateJob(context, home.repository(repository, "trunk-gates", commit), {
    repository,
    dir: trunkCheckout(home, repository),
    throwAwayAt: commit,
    trunkCommit: commit,
    pinnedChecks: ownCheckNames(declared),
    approved: [],
    full: true,
    trunk: true,
    timers: settings.timers,
  });
  return redactor.maskAll(trunkAnswer(result));
}

/** Whether the trunk's standing answer is about a later commit, as when a new daemon takes two merges out of order. */
async function isSuperseded({ channel, home, git }: ChannelContext, commit: string): Promise<boolean> {
  const standing = standingVerdicts(trunkVerdicts(home, channel.repository).events()).find(
    ({ branch, verdict }) => branch === channel.trunk.branch && verdict !== "unknown",
  );
  return standing !== undefined && standing.commit !== commit && git.contains(standing.commit, commit);
}

async function gateInTurn(context: ChannelContext, occasion: TrunkOccasion): Promise<void> {
  const { channel, home, git, settings, signal, record } = context;
  const { repository, trunk, ending } = channel;
  using _turn = await waitForLock(home.repository(repository, "trunk-gate.lock"), signal);
  const verdicts = trunkVerdicts(home, repository);
  const merge = ending?.kind === "merged" ? ending.commit : null;
  let commit = merge ?? channel.base;
  const note = async ({ verdict, checks, cause }: Answer): Promise<void> =>
    verdicts.append({
      type: "trunk-gated",
      root: repository.root,
      branch: trunk.branch,
      commit,
      after: await mergeOf(context),
      verdict,
      checks,
      cause,
      ...(merge && (await isSuperseded(context, commit)) && { superseded: true }),
    });
  try {
    const newest = await freshTrunk(git, trunk, settings.timers.network);
    // A trunk that was rewritten no longer holds the merge.
    if (!merge || !(await git.contains(newest, merge))) commit = newest;
    const known = verdicts.events().findLast((event) => event.commit === commit);
    if (known?.verdict === "red") {
      // A gate by hand, or a first shift's, knows of no merge to pin its findings to.
      if (merge && !known.after) await note(known);
    } else if (occasion === "merge" ? known?.verdict !== "green" : !hasProof(home, repository, commit)) {
      await note(await runOnTrunk(context, commit));
      // A later run at this commit is for a proof that has been deleted, so it must really run.
      rmSync(home.repository(repository, "trunk-gates", commit, "result.json"));
    }
  } catch (error) {
    signal.throwIfAborted();
    await note({ verdict: "unknown", checks: [], cause: headline(messageOf(error), 300) });
  }
  record({ type: "trunk-gated", occasion });
}

/** One at a time for a repository, in the order of the merges. */
export function gateTrunk(context: ChannelContext, occasion: TrunkOccasion): Promise<void> {
  const { channel, signal } = context;
  const { commonDir } = channel.repository;
  const run = Promise.race([lastInLine.get(commonDir), once(signal, "abort")]).then(() => {
    signal.throwIfAborted();
    return gateInTurn(context, occasion);
  });
  lastInLine.set(
    commonDir,
    run.catch(() => undefined),
  );
  return run;
}
