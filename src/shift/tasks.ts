import { taskPath } from "../core/names.ts";
import type { Task } from "../core/ship/receipts.ts";
import type { ChannelContext } from "../store/channel-context.ts";

/** Each builder's last task file, as Wayari committed it. At a later commit, the builder could have rewritten it. */
export async function buildersTasks({ channel, git }: ChannelContext): Promise<Task[]> {
  const tasks = channel.members.map(async ({ name: member, doneHead }) => {
    const commit =
      channel.shifts.findLast((shift) => shift.seat === "builder" && shift.member === member)?.startCommit ?? doneHead;
    const text = commit && (await git.fileAt(commit, taskPath(member)));
    return text ? [{ member, text }] : [];
  });
  return (await Promise.all(tasks)).flat();
}
