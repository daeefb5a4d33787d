/** A follower is cut from its blocker's branch, and moves onto the trunk once that has merged. */

import type { Agenda } from "../channel/agenda.ts";
import { isTaken, type Channel, type GateRun } from "../channel/channel.ts";
import type { Observed } from "../channel/effects.ts";
import { takesNoShortcuts } from "../channel/pipeline.ts";
import { isGreen } from "../checks/verdict.ts";
import { channelBranch } from "../names.ts";
import { short } from "../text.ts";
import { isFromFork } from "../trunk.ts";

/** What a follower knows of its blocker. */
export interface Blocker {
  /** The last commit that it shipped, or the one that merged. */
  head: string;
  /** The trunk commit that its merge made. */
  mergedAs: string | null;
}

export const BLOCKER_ARCHIVED = "blocker-archived";

/** The channel that must merge first. */
export const unmergedBlocker = ({ after, blocker }: Channel): string | null =>
  after && !blocker?.mergedAs ? after : null;

export const awaitsBlocker = ({ after, blocker }: Channel): boolean => after !== undefined && blocker === null;

/** It was last assembled on a blocker that is no longer in the way. */
export const needsRestack = (channel: Channel): boolean =>
  Boolean(channel.changes[channel.head]?.stacked) && unmergedBlocker(channel) === null;

/** The branch that its pull request targets. A fork's parent has none of the fork's branches. */
export function baseBranch(channel: Channel): string {
  const blocker = unmergedBlocker(channel);
  return blocker && !isFromFork(channel.trunk) ? channelBranch(blocker) : channel.trunk.branch;
}

export function decideStack(agenda: Agenda, channel: Channel, { blocker: seen }: Observed): void {
  const { id, after, blocker, step } = channel;
  if (seen?.ending?.kind === "archived") {
    const message = `It stacks on ${after}, which was archived. Resuming sends it to the trunk alone, with whatever it has of that work.`;
    const next = [`wayari resume ${id}`, `wayari archive ${id}`];
    return agenda.record({ type: "held", hold: { reason: BLOCKER_ARCHIVED, message, next } });
  }
  const head = seen?.ending?.head ?? seen?.readyHead;
  const mergedAs = seen?.ending?.commit ?? null;
  if (head && (head !== blocker?.head || mergedAs !== blocker.mergedAs))
    return agenda.record({ type: "blocker-seen", blocker: { head, mergedAs } });
  // A person's checkout may hold commits that they have not asked to ship.
  if (needsRestack(channel) && step === "ready" && !isTaken(channel))
    agenda.record({ type: "update-due", incoming: null, forPress: false });
}

/** The green gates of a channel's followers that could stand for its own at `head`, newest first. */
export function followerGates(
  blocker: Channel,
  head: string,
  others: readonly Channel[],
): { follower: string; run: GateRun }[] {
  // What a gate has said of this very commit counts for more than what one said of a later one.
  if (blocker.fullGate || takesNoShortcuts(blocker.stage) || blocker.gates.some((run) => run.head === head)) return [];
  const covers = ({ checks }: GateRun): boolean =>
    blocker.pinnedChecks.every((pinned) => checks.some(({ name }) => name === pinned));
  return others
    .filter(({ after }) => after === blocker.id)
    .flatMap(({ id, gates }) =>
      gates.filter((run) => isGreen(run) && covers(run)).map((run) => ({ follower: id, run })),
    )
    .toReversed();
}

/** A follower may have mended its blocker, so its proof lets a commit ship and never merge. */
export const hasPassed = ({ gates }: Channel, commit: string): boolean =>
  gates.some((run) => run.head === commit && isGreen(run) && !run.provedBy);

/** Nothing ran, so no check is shown as a pass. */
export function provedRun(
  attempt: Pick<GateRun, "number" | "head" | "stage">,
  follower: string,
  proof: GateRun,
): GateRun {
  const note = `not run, as its follower ${follower} passed at ${short(proof.head)} with this work inside`;
  const checks = proof.checks.map(({ name, command }) => ({
    name,
    command,
    verdict: "unchanged" as const,
    output: "",
    ms: 0,
    note,
  }));
  return { ...attempt, checks, ms: 0, provedBy: follower };
}

const sizeOf = ({ changes, readyHead, head }: Channel): number => {
  const total = changes[readyHead ?? head]?.total;
  return total ? total.added + total.removed : Number.MAX_SAFE_INTEGER;
};

/** Blockers first, then the smallest change. */
export function mergeOrderOf(channels: readonly Channel[]): Channel[] {
  const left = channels.toSorted((a, b) => sizeOf(a) - sizeOf(b) || a.openedAt - b.openedAt);
  const unplaced = new Set(left.map(({ id }) => id));
  const ordered: Channel[] = [];
  while (left.length > 0) {
    // A blocker is always older than its follower, so one of them is free.
    const free = left.findIndex(({ after }) => !after || !unplaced.has(after));
    for (const channel of left.splice(free, 1)) {
      unplaced.delete(channel.id);
      ordered.push(channel);
    }
  }
  return ordered;
}
