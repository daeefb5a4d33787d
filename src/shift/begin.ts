/** Gets a member's worktree ready for a fresh shift: up to date, set up, and with the task file committed. */

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { agentNamed } from "../agents/registry.ts";
import { packageManagerOf } from "../checkout/install.ts";
import { advance, unsavedPaths } from "../checkout/unsaved.ts";
import { workshopOf, type Workshop } from "../checkout/workshop.ts";
import { taskFile, type ShiftNotes } from "../core/crew/briefing.ts";
import { lastShiftOf, memberNamed } from "../core/channel/channel.ts";
import { planChecks } from "../core/checks/checks.ts";
import { taskPath } from "../core/names.ts";
import { Refused } from "../core/refusal.ts";
import { routeBuilder } from "../core/crew/routing.ts";
import { unique } from "../core/text.ts";
import { waitForGatesToEnd } from "../gate/turn.ts";
import { taskKnowledge } from "../knowledge/task-knowledge.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitFiles, fastForward, mergeCommits, subjectStyle } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import { memberWorktree } from "./restore.ts";

export async function beginShift(context: ChannelContext, name: string): Promise<void> {
  const { channel, settings, record, signal } = context;
  const { staffing } = channel;
  if (!staffing) return;
  const agent = agentNamed(staffing.agent, settings);
  const member = memberNamed(channel, name);
  const previous = lastShiftOf(channel, name);
  const workshop = await workshopOf(context);
  const { trunk, redactor } = workshop;
  // In a worktree that is made here and now, nothing can be unsaved, and in a large one git is slow to say so.
  const isNew = !previous && !channel.restorable[name] && !existsSync(member.worktree);
  const [worktree, subject] = await Promise.all([
    memberWorktree(context, workshop, member),
    subjectStyle(context.git, trunk.commit),
  ]);

  const merges = await bringIn(worktree, unique([channel.head, ...member.incoming]), subject("Bring in newer work"));
  const setUpFailure = await setUp(workshop, member.worktree, previous !== undefined);
  const commands = planChecks(trunk, trunk, channel.pinnedChecks, await packageManagerOf(member.worktree)).flatMap(
    ({ name: check, command }) => (command ? [{ name: check, command }] : []),
  );
  const [known, unsaved] = await Promise.all([
    taskKnowledge(context, member.worktree, workshop),
    isNew ? [] : unsavedPaths(worktree),
  ]);
  const notes: ShiftNotes = { ...known, merges, setUpFailure, commands, unsaved, hasScreens: !!trunk.config.screens };
  const task = await redactor.mask(taskFile(channel, name, notes));
  if (!isNew) await worktree.attempt(["checkout", "--quiet", "HEAD", "--", taskPath(name)]);
  const head = await commitTask(worktree, taskPath(name), task, subject(`Write the task for ${name}`));
  const conflicted = merges.find(({ conflicts }) => conflicts.length > 0);
  // Left in progress, for the builder to finish.
  if (conflicted) await worktree.attempt(["merge", "--no-commit", "--no-ff", "--no-autostash", conflicted.commit]);

  if (channel.serial) await waitForGatesToEnd(context.home, channel.repository, signal);
  signal.throwIfAborted();
  const isRestart = previous && previous.outcome?.kind !== "done" && previous.outcome?.kind !== "no-change";
  record({
    type: "shift-started",
    start: {
      number: channel.shifts.length + 1,
      member: name,
      seat: "builder",
      agent: agent.name,
      ...routeBuilder(staffing, channel.attempts, channel.following),
      startCommit: isRestart ? previous.startCommit : head,
      hooks: agent.hooks !== null,
      wordsCarried: channel.words.length,
      slice: known.draw,
    },
  });
}

/** Merges each commit into the worktree where that is clean, and gives those that are left to the builder. */
async function bringIn(worktree: Git, commits: readonly string[], message: string): Promise<ShiftNotes["merges"]> {
  const left: ShiftNotes["merges"] = [];
  for (const commit of commits) {
    const head = await worktree.commitOf("HEAD");
    const merge = await mergeCommits(worktree, head, commit, message);
    if ("conflicts" in merge) left.push({ commit, conflicts: merge.conflicts });
    else if (merge.commit !== head && (await advance(worktree, merge.commit))) left.push({ commit, conflicts: [] });
  }
  return left;
}

/** Before the first shift a failure holds the channel. After it, the builder may have caused it and can mend it. */
async function setUp({ checkouts }: Workshop, dir: string, hasWorked: boolean): Promise<string | null> {
  try {
    await checkouts.setUp(dir);
    return null;
  } catch (error) {
    if (hasWorked && error instanceof Refused) return error.message;
    throw error;
  }
}

async function commitTask(worktree: Git, path: string, text: string, message: string): Promise<string> {
  const head = await worktree.commitOf("HEAD");
  const commit = await commitFiles(worktree, head, { [path]: text }, message);
  if (commit === head || !(await fastForward(worktree, commit))) return commit;
  // The last shift ended in the middle of a merge, so the branch cannot move; the builder still needs its task.
  mkdirSync(dirname(join(worktree.dir, path)), { recursive: true });
  writeFileSync(join(worktree.dir, path), text);
  return head;
}
