/** Runs the whole gate on the trunk: after a merge, and while a first shift works on a trunk that has no proof. */

import { rmSync } from "node:fs";
import { trunkCheckout } from "../checkout/repository.ts";
import { workshopOf } from "../checkout/workshop.ts";
import type { Channel, TrunkOccasion } from "../core/channel/channel.ts";
import { ownCheckNames } from "../core/checks/checks.ts";
import { messageOf } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { trunkAnswer, type TrunkGated } from "../core/channel/trunk-gate.ts";
import { freshTrunk } from "../forge/trunk.ts";
import { hasProof } from "../gate/has-proof.ts";
import { awaitGateJob, endJob } from "../gate/job.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { trunkVerdicts } from "../store/trunk-verdicts.ts";
import { namesIn } from "../system/files.ts";
import { waitForLock } from "../system/lock.ts";

function mergeOf({ id, ending, changes }: Channel): TrunkGated["after"] {
  return ending?.kind === "merged"
    ? { channel: id, paths: changes[ending.head]?.files.map(({ path }) => path) ?? [] }
    : null;
}

async function runOnTrunk(
  context: ChannelContext,
  commit: string,
): Promise<Pick<TrunkGated, "verdict" | "checks" | "cause">> {
  const { channel, home, settings } = context;
  const { repository } = channel;
  const { trunk, redactor } = await workshopOf(context);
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
    pinnedChecks: ownCheckNames(trunk),
    approved: [],
    full: true,
    trunk: true,
    timers: settings.timers,
  });
  return redactor.maskAll(trunkAnswer(result));
}

export async function gateTrunk(context: ChannelContext, occasion: TrunkOccasion): Promise<void> {
  const { channel, home, git, settings, signal, record } = context;
  const { repository, trunk } = channel;
  // One at a time for a repository, so that merges in quick succession share a run.
  using _turn = await waitForLock(home.repository(repository, "trunk-gate.lock"), signal);
  const verdicts = trunkVerdicts(home, repository);
  let commit = channel.ending?.kind === "merged" ? channel.ending.commit : channel.base;
  const note = (answer: Pick<TrunkGated, "verdict" | "checks" | "cause">): void =>
    verdicts.append({
      type: "trunk-gated",
      root: repository.root,
      branch: trunk.branch,
      commit,
      after: mergeOf(channel),
      ...answer,
    });
  try {
    commit = await freshTrunk(git, trunk, settings.timers.network);
    const known = verdicts.events().findLast((event) => event.commit === commit)?.verdict;
    const isDue = known !== "red" && (occasion === "merge" ? known !== "green" : !hasProof(home, repository, commit));
    if (isDue) {
      note(await runOnTrunk(context, commit));
      // A later run at this commit is for a proof that has been deleted, so it must really run.
      rmSync(home.repository(repository, "trunk-gates", commit, "result.json"));
    }
  } catch (error) {
    signal.throwIfAborted();
    note({ verdict: "unknown", checks: [], cause: headline(messageOf(error), 300) });
  }
  record({ type: "trunk-gated", occasion });
}
