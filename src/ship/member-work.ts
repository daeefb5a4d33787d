/**
 * Turns a member's commits into one, without `.wayari/tasks/`.
 *
 * Merging them and then removing the folder would leave the task text in the trunk's history, and conflict from the
 * second round on.
 */

import type { Workshop } from "../checkout/workshop.ts";
import type { Member } from "../core/channel/channel.ts";
import { inert } from "../core/markdown.ts";
import { memberBranch, TASKS_FOLDER } from "../core/names.ts";
import { titleOf } from "../core/ship/receipts.ts";
import { unique } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitTree, editTree, treeOf, type subjectStyle } from "../system/git-commits.ts";
import { excluding } from "../system/git.ts";

type Subject = Awaited<ReturnType<typeof subjectStyle>>;

/** A member's new work as one commit, or null when it has none. `known` are commits that it may have merged. */
export async function workOf(
  context: ChannelContext,
  { trunk, redactor }: Workshop,
  member: Member,
  known: string[],
  subject: Subject,
): Promise<string | null> {
  const { channel, git } = context;
  const { doneHead } = member;
  if (!doneHead) return null;
  if (member.handedIn?.from === doneHead) return member.handedIn.commit;
  const [tree, bases] = await Promise.all([
    editTree(git, doneHead, { [TASKS_FOLDER]: null }),
    Promise.all([...known, trunk.commit].map((other) => git.lines(["merge-base", "--all", doneHead, other]))),
  ]);
  const parents = await git.lines(["merge-base", "--independent", ...unique(bases.flat())]);
  const [only, ...others] = parents;
  if (only && others.length === 0 && tree === (await treeOf(git, only))) return only;

  const log = [
    "log",
    "-z",
    "--reverse",
    "--no-merges",
    "--format=%B",
    doneHead,
    "--not",
    ...parents,
    "--",
    ...excluding([TASKS_FOLDER]),
  ];
  const messages = (await git.entries(log)).map((message) => message.trim());
  const message =
    messages.length === 1
      ? messages.join("")
      : [subject(titleOf(await redactor.mask(channel.goal)), "feat"), ...messages].join("\n\n");
  const work = await commitTree(git, tree, parents, inert(await redactor.mask(message)));

  // With this commit among its ancestors, the member's branch shares a merge base with the channel from here on.
  const ref = `refs/heads/${memberBranch(channel.id, member.name)}`;
  const tip = (await git.findCommit(ref)) ?? doneHead;
  const joined = await commitTree(git, await treeOf(git, tip), [tip, work], subject("Hand in the work"));
  await git.attempt(["update-ref", ref, joined, tip]);
  context.record({ type: "handed-in", member: member.name, from: doneHead, commit: work });
  return work;
}
