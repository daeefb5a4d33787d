/** Checks a builder's `done` against its worktree. An agent's say-so moves nothing. */

import { unsavedPaths } from "../checkout/unsaved.ts";
import { memberNamed, type Shift } from "../core/channel/channel.ts";
import { memberBranch, RECORDS_FOLDER, TASKS_FOLDER } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { headline, listed, unique } from "../core/text.ts";
import { requireRepository, type ChannelContext } from "../store/channel-context.ts";
import { readText } from "../system/files.ts";
import { gitFaultFile } from "./folder.ts";

const CANNOT_WRITE = /Read-only file system|Permission denied|Operation not permitted/i;

/** The commit that the shift hands in, and whether it changed anything. Refuses while the worktree is not fit to hand in. */
export async function inspectWork(
  { channel, home, record, git: repository }: ChannelContext,
  shift: Shift,
): Promise<{ head: string; changed: boolean }> {
  requireRepository(channel);
  const member = memberNamed(channel, shift.member);
  const branch = memberBranch(channel.id, member.name);
  const git = repository.at(member.worktree);
  const [head, current, merging, unsaved] = await Promise.all([
    git.commitOf("HEAD"),
    git.ask(["symbolic-ref", "--quiet", "HEAD"]),
    git.findCommit("MERGE_HEAD"),
    unsavedPaths(git),
  ]);
  // First, or the advice to commit everything would commit the markers.
  if (member.incoming.length > 0 && channel.failure?.kind === "conflict") {
    const { paths } = channel.failure;
    const { stdout } = await git.attempt(["diff", "--check", shift.startCommit]);
    const marked = unique([...stdout.matchAll(/^(.+):\d+: leftover conflict marker$/gm)].map(([, path = ""]) => path));
    const conflicted = marked.filter((path) => paths.includes(path));
    if (conflicted.length > 0)
      refuse("conflict-markers", `Not done yet: conflict markers remain in ${listed(conflicted)}.`, "wayari done");
  }
  if (unsaved.length > 0) {
    const said = readText(gitFaultFile(home.shift(channel.id, shift.number))) ?? "";
    if (CANNOT_WRITE.test(said)) {
      const gitDir = await git.run(["rev-parse", "--absolute-git-dir"]);
      const message = `${member.name} cannot commit, as it may not write to the git directory ${gitDir}. Its edits are kept. Open that folder in the agent's sandbox. git said: ${headline(said, 300)}`;
      record({
        type: "held",
        hold: { reason: "git-read-only", message, next: ["wayari doctor", `wayari resume ${channel.id}`] },
      });
      refuse("git-read-only", "git cannot write here, and the person has been told. Stop here.");
    }
    refuse(
      "uncommitted",
      `Not done yet: ${listed(unsaved, 40)} must be committed or removed first.`,
      "git add --all && git commit",
      "wayari done",
    );
  }
  if (merging)
    refuse("uncommitted", "Not done yet: a merge is still under way.", "git commit --no-edit", "wayari done");
  if (current !== `refs/heads/${branch}`) {
    refuse(
      "wrong-branch",
      `Not done yet: your work must be on ${branch}, and you have left it.`,
      `git switch ${branch} && git merge ${head}`,
      "wayari done",
    );
  }
  for (const commit of member.incoming) {
    if (!(await git.contains(head, commit)))
      refuse(
        "merge-missing",
        "Not done yet: your branch lacks work that it must merge.",
        `git merge ${commit}`,
        "wayari done",
      );
  }

  const own = [TASKS_FOLDER, RECORDS_FOLDER];
  const changed = await git.changedPaths(shift.startCommit, head, own);
  if (member.incoming.length === 0) return { head, changed: changed.length > 0 };
  // A merge that keeps one side changes no file, and is work all the same.
  return { head, changed: changed.length > 0 || head !== shift.startCommit };
}
