/** Rebuilds a channel's unpushed commits with their secrets masked. The old commits stay under a local ref. */

import { existsSync } from "node:fs";
import { workshopOf } from "../checkout/workshop.ts";
import { channelBranch, memberBranch } from "../core/names.ts";
import { masked, occurrences, type KnownSecret } from "../core/secrets.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitTree, editTree, type TreeEdit } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import { channelBranches } from "./push.ts";
import { secretsInCommits, unpushed } from "./secret-guard.ts";

/** The edits that take the secrets out of a commit's files and their names. */
async function editsFor(git: Git, commit: string, secrets: readonly KnownSecret[]): Promise<Record<string, TreeEdit>> {
  const mask = (text: string): string => masked(text, occurrences(text, secrets));
  const patterns = secrets.flatMap(({ value }) => value.split("\n")).filter(Boolean);
  const [{ stdout }, paths] = await Promise.all([
    git.attempt(["grep", "-z", "--files-with-matches", "--full-name", "--fixed-strings", "-f", "-", commit], {
      input: patterns.join("\n"),
    }),
    git.entries(["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit]),
  ]);
  const matching = new Set(stdout.split("\0").map((found) => found.slice(commit.length + 1)));
  const edits: Record<string, TreeEdit> = {};
  for (const path of paths.filter((candidate) => matching.has(candidate) || mask(candidate) !== candidate)) {
    const text = await git.output(["cat-file", "blob", `${commit}:${path}`]);
    if (mask(text) === text && mask(path) === path) continue;
    edits[path] = null;
    // What is not text cannot be masked in place, so the file goes.
    if (!/[\0\uFFFD]/.test(text)) edits[mask(path)] = mask(text);
  }
  return edits;
}

/** The commit again, on the given parents and without the secrets; the same commit when neither changes anything. */
async function rebuild(
  git: Git,
  commit: string,
  rebuilt: ReadonlyMap<string, string>,
  secrets: readonly KnownSecret[],
): Promise<string> {
  const [oldParents = "", name = "", email = "", date = "", committed = "", oldMessage = ""] = (
    await git.output(["log", "-1", "--format=%P%x00%an%x00%ae%x00%aI%x00%cI%x00%B", commit, "--"])
  ).split("\0");
  const parents = oldParents
    .split(" ")
    .filter(Boolean)
    .map((parent) => rebuilt.get(parent) ?? parent);
  const edits = await editsFor(git, commit, secrets);
  const message = masked(oldMessage, occurrences(oldMessage, secrets));
  if (Object.keys(edits).length === 0 && parents.join(" ") === oldParents && message === oldMessage) return commit;
  // With the old dates, a rebuild that a crash cut short arrives at the same commits again.
  const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: committed };
  return commitTree(git, await editTree(git, commit, edits), parents, message, { env });
}

export async function scrub(context: ChannelContext): Promise<void> {
  const { channel, git, record } = context;
  const workshop = await workshopOf(context);
  const branches = await channelBranches(context);
  const heads = [...branches.values(), ...channel.members.flatMap(({ doneHead }) => doneHead ?? [])];
  const secrets = await secretsInCommits(context, workshop, heads);
  const rebuilt = new Map<string, string>();
  const commits =
    secrets.length > 0
      ? await git.lines(["rev-list", "--reverse", "--topo-order", ...unpushed(context, workshop, heads)])
      : [];
  for (const commit of commits) rebuilt.set(commit, await rebuild(git, commit, rebuilt, secrets));
  const now = (commit: string): string => rebuilt.get(commit) ?? commit;

  const checkouts = new Map([
    [channelBranch(channel.id), channel.checkout],
    ...channel.members.map(({ name, worktree }): [string, string] => [memberBranch(channel.id, name), worktree]),
  ]);
  const kept: string[] = [];
  for (const [branch, commit] of branches) {
    if (now(commit) === commit) continue;
    const keeper = `refs/wayari/kept/${branch}/${commit.slice(0, 12)}`;
    await git.run(["update-ref", keeper, commit]);
    kept.push(keeper);
    const dir = checkouts.get(branch);
    const checkout = dir && existsSync(dir) ? git.at(dir) : null;
    if (!checkout || (await checkout.ask(["symbolic-ref", "--quiet", "HEAD"])) !== `refs/heads/${branch}`) {
      await git.run(["update-ref", `refs/heads/${branch}`, now(commit), commit]);
      // `--keep` refuses to touch a file with uncommitted edits; those stay as they are, uncommitted.
    } else if ((await checkout.ask(["reset", "--quiet", "--keep", now(commit)])) === null)
      await checkout.run(["reset", "--quiet", now(commit)]);
  }
  const doneHeads = channel.members.flatMap(({ name, doneHead }) => (doneHead ? [[name, now(doneHead)] as const] : []));
  record({ type: "scrubbed", kept, head: now(channel.head), heads: Object.fromEntries(doneHeads) });
}
