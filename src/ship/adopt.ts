/** Takes a channel over from the remote: finds it, claims it with a fast-forward push, and brings its branches here. */

import { existsSync } from "node:fs";
import { readRecord, wordsInTask, type AdoptedRecord, type Limits } from "../core/channel/adopted-record.ts";
import type { Adoption } from "../core/channel/fold-night.ts";
import {
  channelBranch,
  checkpointBranch,
  idNamed,
  limitsBranch,
  memberBranch,
  ownerBranch,
  recordPath,
  taskPath,
} from "../core/names.ts";
import { messageOf, refuse } from "../core/refusal.ts";
import type { Blocker } from "../core/ship/stacks.ts";
import { shellWord, unique } from "../core/text.ts";
import { fetchBranch } from "../forge/fetch.ts";
import { commitTree } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import { fetchRefs, pushRefs } from "../system/git-transfer.ts";
import { complaint } from "../system/process.ts";
import { limitsAt } from "./limits-branch.ts";
import { remoteTips } from "./ownership.ts";

export interface Remote {
  git: Git;
  name: string;
  /** In milliseconds, for each call. */
  limit: number;
}

export interface Found {
  id: string;
  tip: string;
  /** The tip of its owner branch, once it has been adopted. */
  claim: string | null;
  record: AdoptedRecord;
  limits: Limits | null;
}

const unreachable =
  ({ git, name }: Remote) =>
  (error: unknown): never =>
    refuse(
      "remote-unreachable",
      `${name} cannot be read: ${messageOf(error)}`,
      `git -C ${shellWord(git.dir)} fetch ${name}`,
    );

export async function findOnRemote(remote: Remote, word: string): Promise<Found> {
  const { git, name, limit } = remote;
  const tips = await remoteTips(git, name, [channelBranch("*")], limit).catch(unreachable(remote));
  const ids = [...tips.keys()]
    .map((branch) => branch.slice("channel/".length))
    .filter((id) => /^[a-z0-9][a-z0-9-]*$/.test(id));
  const list = `git -C ${shellWord(git.dir)} ls-remote ${name} 'channel/*'`;
  const id = idNamed(word, ids, `${name} has no channel`, list);
  const fetch = (branch: string): Promise<string | null> =>
    fetchBranch(git, name, branch, limit).catch(unreachable(remote));
  const [tip, limitsTip] = [await fetch(channelBranch(id)), await fetch(limitsBranch(id))];
  const claim = await fetch(ownerBranch(id));
  const text = tip && (await git.fileAt(tip, recordPath(id)));
  if (!tip || !text) refuse("bad-record", `${channelBranch(id)} has no ${recordPath(id)}, so it is no channel.`, list);
  return {
    id,
    tip,
    claim,
    record: readRecord(text, recordPath(id), `git -C ${shellWord(git.dir)} show ${tip}:${recordPath(id)}`),
    limits: limitsTip ? await limitsAt(git, limitsTip) : null,
  };
}

/** A follower's blocker, once the trunk has it. Its record arrives there with its merge, by any method. */
export async function mergedBlocker(
  git: Git,
  trunkCommit: string,
  { channel, head }: NonNullable<AdoptedRecord["after"]>,
): Promise<Blocker | null> {
  const mergedAs = await git.run([
    "log",
    "-1",
    "--first-parent",
    "--format=%H",
    trunkCommit,
    "--",
    recordPath(channel),
  ]);
  return mergedAs ? { head, mergedAs } : null;
}

/** The checkouts of this repository that stand on one of the channel's branches. */
export async function checkoutsOn(git: Git, id: string): Promise<string[]> {
  const rows = await git.output(["worktree", "list", "--porcelain", "-z"]);
  return [...rows.matchAll(/worktree ([^\0]+)\0HEAD \w+\0branch refs\/heads\/([^\0]+)\0/g)].flatMap(
    ([, dir = "", branch = ""]) =>
      (branch === channelBranch(id) || branch.startsWith(`agent/${id}/`)) && existsSync(dir) ? dir : [],
  );
}

/**
 * Gives the new claim. Only one machine's can be the next commit, so of two that adopt at once, one is refused.
 * The channel's branch is named where it stands, which refuses the push if that has moved since it was read.
 */
export async function takeOwnership(
  { git, name, limit }: Remote,
  { id, tip, claim }: Found,
  machine: string,
): Promise<string> {
  const tree = await git.run(["mktree"], { input: "" });
  const message = `Adopt channel ${id} on ${machine}\n\n[skip ci]`;
  const next = await commitTree(git, tree, claim ? [claim] : [], message, { sign: false });
  const refspecs = [`${next}:refs/heads/${ownerBranch(id)}`, `${tip}:refs/heads/${channelBranch(id)}`];
  const ran = await pushRefs(git, name, refspecs, ["--atomic"], limit);
  if (ran.code === 0) return next;
  const again = `wayari adopt ${id}`;
  if (
    /fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value/.test(
      ran.stdout + ran.stderr,
    )
  )
    refuse("adopt-raced", `${id} moved on ${name} meanwhile, so this machine did not take it.`, again);
  return refuse(
    "no-push-access",
    `Adopting takes a push to ${name}, which failed: ${complaint(ran)}`,
    `git -C ${shellWord(git.dir)} remote -v`,
    again,
  );
}

/** Points a local branch at what the remote has. Commits that only this machine had stay under a ref. */
async function moveBranch(git: Git, branch: string, commit: string): Promise<void> {
  const own = await git.findCommit(`refs/heads/${branch}`);
  if (own && !(await git.contains(commit, own))) await git.run(["update-ref", `refs/wayari/before-adopt/${own}`, own]);
  await git.run(["update-ref", `refs/heads/${branch}`, commit]);
}

/** Run after `takeOwnership`, when the other machine pushes no more. */
export async function bringHere(
  remote: Remote,
  { id, tip, record }: Found,
  claim: string,
  machine: string,
): Promise<Adoption> {
  const { git, name, limit } = remote;
  const tracking = `refs/remotes/${name}/`;
  const refspec = `+refs/heads/agent/${id}/*:${tracking}agent/${id}/*`;
  const ran = await fetchRefs(git, name, refspec, limit);
  if (ran.code !== 0) unreachable(remote)(complaint(ran));
  const fetched = [...(await git.refs(`${tracking}agent/${id}/`))].map(([ref, commit]) => [
    ref.slice(tracking.length),
    commit,
  ]);
  const pushed: Record<string, string> = {
    ...Object.fromEntries(fetched),
    [channelBranch(id)]: tip,
    [ownerBranch(id)]: claim,
  };
  for (const [branch, commit] of Object.entries(pushed)) await moveBranch(git, branch, commit);

  const hasWork = (await git.changedPaths(record.base, tip, [".wayari"])).length > 0;
  const { words, plan = null, summaries, doubts } = record.memory;
  const adoption: Adoption = {
    machine,
    head: tip,
    pushed,
    stage: record.stage,
    words,
    inherited: { plan, summaries, doubts },
    due: [],
    restorable: {},
  };
  for (const member of record.members) {
    const [branch, checkpoint] = [pushed[memberBranch(id, member)], pushed[checkpointBranch(id, member)]];
    // An assembly leaves a member's branch on a commit whose second parent is the work that it handed in.
    const merges = branch
      ? await git.lines([
          "log",
          "--first-parent",
          "--merges",
          "--format=%H %P",
          "-i",
          "--grep=Hand in the work$",
          "-1",
          branch,
        ])
      : [];
    const [handedIn, , work] = merges[0]?.split(" ") ?? [];
    const isAssembled =
      hasWork && (!branch || (handedIn === branch && work !== undefined && (await git.contains(tip, work))));
    if (!isAssembled) adoption.due.push(member);
    const task = branch && (await git.fileAt(branch, taskPath(member)));
    adoption.words = unique([...adoption.words, ...wordsInTask(task ?? "")]);
    if (checkpoint && (!handedIn || (await git.contains(checkpoint, handedIn))))
      adoption.restorable[member] = checkpoint;
  }
  return adoption;
}
