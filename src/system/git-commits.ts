/** Makes trees and commits with no checkout, so that a crash never leaves one half changed. */

import { copyFileSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { indented, shellLine } from "../core/text.ts";
import { unlessMissing } from "./files.ts";
import type { Git } from "./git.ts";
import { complaint } from "./process.ts";
import { tempFolder } from "./temp-folder.ts";

const SIGNING_LIMIT_MS = 60_000;

function privateIndex(): Disposable & { path: string; env: Env } {
  const folder = mkdtempSync(join(tempFolder(), "wayari-index-"));
  const path = join(folder, "index");
  return {
    path,
    env: { GIT_INDEX_FILE: path },
    [Symbol.dispose]: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** A file's new text, its entry in another commit, or null to remove the file or folder. */
export type TreeEdit = string | { from: string } | null;

export async function editTree(git: Git, source: string, edits: Record<string, TreeEdit>): Promise<string> {
  using index = privateIndex();
  const { env } = index;
  const [, ...entries] = await Promise.all([
    git.run(["read-tree", source], { env }),
    ...Object.entries(edits).map(async ([path, edit]) => {
      const entriesAt = (commit: string): Promise<string[]> =>
        git.entries(["ls-tree", "-r", "-z", "--full-tree", commit, "--", path]);
      if (typeof edit === "string") {
        const [blob, [old]] = await Promise.all([
          git.run(["hash-object", "-w", "--stdin"], { input: edit }),
          entriesAt(source),
        ]);
        return [`${old?.startsWith("100755") ? "100755" : "100644"} ${blob}\t${path}`];
      }
      // Mode 0 removes an entry.
      const removals = (await entriesAt(source)).map((entry) => entry.replace(/^\d+ \w+/, "0"));
      return edit ? [...removals, ...(await entriesAt(edit.from))] : removals;
    }),
  ]);
  await git.run(["update-index", "-z", "--index-info"], {
    env,
    input: entries
      .flat()
      .map((entry) => `${entry}\0`)
      .join(""),
  });
  return await git.run(["write-tree"], { env });
}

/** The tree of everything in a checkout that git does not ignore. The checkout's own index is left alone. */
export async function workingTree(git: Git): Promise<string> {
  using index = privateIndex();
  const own = await git.run(["rev-parse", "--path-format=absolute", "--git-path", "index"]);
  unlessMissing(() => {
    // Git rereads files as new as the index, so the copy must keep the index's time.
    const { atime, mtime } = statSync(own);
    copyFileSync(own, index.path);
    utimesSync(index.path, atime, mtime);
  }, null);
  await git.run(["add", "--all"], { env: index.env });
  return await git.run(["write-tree"], { env: index.env });
}

export interface CommitOptions {
  /** False for commits that never reach the trunk and must not wait on a signer. */
  sign?: boolean;
  /** Overrides such as the author. */
  env?: Env;
}

/** How this person commits: whether they sign, and a name and address in place of those that they have not set. */
export async function committerIn(git: Git): Promise<{ identity: Env; signs: boolean }> {
  const settings = await git.ask([
    "config",
    "--type=bool-or-str",
    "--get-regexp",
    String.raw`^((user|author|committer)\.(name|email)|commit\.gpgsign)$`,
  ]);
  const setting = (name: string): string | undefined =>
    settings
      ?.split("\n")
      .findLast((line) => line.startsWith(`${name} `))
      ?.slice(name.length + 1);
  const identity: Env = {};
  for (const role of ["AUTHOR", "COMMITTER"]) {
    const isSet = (part: string): boolean =>
      Boolean(setting(`${role.toLowerCase()}.${part}`) || setting(`user.${part}`));
    if (!isSet("name")) identity[`GIT_${role}_NAME`] = git.env[`GIT_${role}_NAME`] ?? "Wayari";
    if (!isSet("email"))
      identity[`GIT_${role}_EMAIL`] = git.env[`GIT_${role}_EMAIL`] ?? git.env.EMAIL ?? "wayari@localhost";
  }
  return { identity, signs: setting("commit.gpgsign") === "true" };
}

export async function commitTree(
  git: Git,
  tree: string,
  parents: readonly string[],
  message: string,
  options: CommitOptions = {},
  committer = committerIn(git),
): Promise<string> {
  const { identity, signs: wouldSign } = await committer;
  const args = ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const given = { input: `${message.replaceAll("\0", "").trim()}\n`, env: { ...identity, ...options.env } };
  if (options.sign === false || !wouldSign) return git.run(args, given);
  const signed = await git.attempt([...args, "-S"], { ...given, limit: SIGNING_LIMIT_MS });
  if (signed.code === 0) return signed.stdout.trim();
  // Signers word their faults in many ways. Whatever else is wrong, such as a full disk, fails this too.
  await git.run(args, given);
  return refuse(
    "cannot-sign",
    `git is set to sign commits, and could not. Wayari has no terminal to ask for a passphrase on, so unlock the key in its agent. git said:\n${indented(complaint(signed))}`,
    shellLine(["git", "-C", git.dir, "commit-tree", "-S", "-m", "Unlock", tree]),
  );
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.run(["rev-parse", `${commit}^{tree}`]);
}

export const quotedPath = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/**
 * A commit's tree before and after some files are written. It takes one process, and reads only the folders above them,
 * where an index would list the whole repository. The draft's ref is reset, so git never writes it.
 */
async function writeFiles(git: Git, commit: string, files: Record<string, string>): Promise<[string, string]> {
  const texts = Object.entries(files).map(([path, text]) => [quotedPath(path), text] as const);
  const script = [
    "commit refs/wayari/draft",
    "committer Wayari <wayari@localhost> 0 +0000",
    "data 0",
    `from ${commit}`,
    ...texts.map(([path]) => `ls ${path}`),
    'ls ""',
    ...texts.map(([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}`),
    'ls ""',
    "\nreset refs/wayari/draft\n",
  ];
  const rows = await git.lines(["-c", "fastimport.unpackLimit=100", "fast-import", "--quiet"], {
    input: script.join("\n"),
  });
  const [before = "", after = ""] = rows.slice(-2).map((row) => row.split(/\s/)[2]);
  const hasProgram = rows.some((row) => row.startsWith("100755"));
  return [before, hasProgram ? await editTree(git, commit, files) : after];
}

/** A commit on `parent` with these files, or `parent` itself when it has them. A program stays one. */
export async function commitFiles(
  git: Git,
  parent: string,
  files: Record<string, string>,
  message: string,
): Promise<string> {
  const writing = writeFiles(git, parent, files);
  const committer = committerIn(git);
  const [[before, tree]] = await Promise.all([writing, committer]);
  return tree === before ? parent : commitTree(git, tree, [parent], message, {}, committer);
}

/** Makes a tree the tip of a branch that shares no history with any code, and so is neither merged nor built. */
export async function keepOnSideBranch(git: Git, branch: string, tree: string, subject: string): Promise<string> {
  const last = await git.findCommit(`refs/heads/${branch}`);
  if (last && (await treeOf(git, last)) === tree) return last;
  const commit = await commitTree(git, tree, last ? [last] : [], `${subject}\n\n[skip ci]`, { sign: false });
  await git.run(["update-ref", `refs/heads/${branch}`, commit]);
  return commit;
}

export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const ran = await git.attempt(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs]);
  const [tree, ...conflicts] = ran.stdout.split("\0").filter(Boolean);
  // An unknown commit exits 1 as a conflict does, but prints no tree.
  if (!tree || (ran.code !== 0 && ran.code !== 1)) throw new Error(`git merge-tree failed: ${complaint(ran)}`);
  return { tree, conflicts: ran.code === 1 && conflicts.length === 0 ? ["(a moved folder)"] : conflicts };
}

export type Merge = { commit: string } | { conflicts: string[] };

/** A commit that contains both, by fast-forward where that is enough. It never picks a side. */
export async function mergeCommits(git: Git, ours: string, theirs: string, message: string): Promise<Merge> {
  const base = ours === theirs ? ours : await git.ask(["merge-base", ours, theirs]);
  if (base === theirs) return { commit: ours };
  if (base === ours) return { commit: theirs };
  const { tree, conflicts } = await mergeTrees(git, ours, theirs);
  return conflicts.length > 0 ? { conflicts } : { commit: await commitTree(git, tree, [ours, theirs], message) };
}

/** Moves a checkout and its branch forward. Unrelated edits survive; on an overlap nothing changes, and git's words come back. */
export async function fastForward(git: Git, commit: string): Promise<string | null> {
  const ran = await git.attempt([
    "merge",
    "--quiet",
    "--ff-only",
    "--no-overwrite-ignore",
    "--no-autostash",
    "--no-verify-signatures",
    commit,
  ]);
  return ran.code === 0 ? null : complaint(ran);
}

/** A channel asks about one commit at each of its steps. */
let lastLog: { commit: string; subjects: string[] } | undefined;

/** Wayari's subject line for a commit, in Conventional Commits form where the log at `commit`, an id, uses it. */
export async function subjectStyle(git: Git, commit: string): Promise<(subject: string, type?: string) => string> {
  const conventional = /^[a-z]+(?:\([^)]*\))?!?: /;
  const subjects =
    lastLog?.commit === commit
      ? lastLog.subjects
      : await git.lines(["log", "--no-merges", "--format=%s", "-20", commit, "--"]);
  lastLog = { commit, subjects };
  const isUsed = subjects.filter((subject) => conventional.test(subject)).length * 2 > subjects.length;
  return (subject, type = "chore") =>
    isUsed && !conventional.test(subject) ? `${type}: ${subject.charAt(0).toLowerCase()}${subject.slice(1)}` : subject;
}
