/** Finds a repository's trunk, and talks to its remote. */

import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import { isHosted, trunkRef, type Trunk } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { complaint } from "../system/process.ts";
import { recogniseForge } from "./registry.ts";

export interface TrunkChoice {
  /** Another branch than the default one. */
  base?: string | undefined;
  /** `local` leaves the remote out altogether. */
  forge?: "local" | undefined;
}

const USUAL_NAMES = ["main", "master", "trunk"];

async function chooseRemote(git: Git): Promise<string | null> {
  const [remotes, preferred] = await Promise.all([git.lines(["remote"]), git.ask(["config", "remote.pushDefault"])]);
  return [preferred, "origin", ...remotes].find((name) => name && remotes.includes(name)) ?? null;
}

async function remoteDefault(git: Git, remote: string, limit: number | null): Promise<string | undefined> {
  const known = await git.ask(["symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`]);
  // The remote's own answer comes first, as a clone remembers only what the default was when it was made.
  const answer = limit === null ? null : await git.ask(["ls-remote", "--symref", remote, "HEAD"], { limit });
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(answer ?? "")?.[1] ?? known?.slice(`refs/remotes/${remote}/`.length);
}

async function localDefault(git: Git, suggested: string | undefined): Promise<string> {
  const [branches, current] = await Promise.all([git.refs("refs/heads"), git.ask(["symbolic-ref", "--quiet", "HEAD"])]);
  const found = [suggested, ...USUAL_NAMES, current?.replace("refs/heads/", "")].find((name) =>
    branches.has(`refs/heads/${name}`),
  );
  return (
    found ??
    refuse(
      "no-trunk",
      `Wayari cannot tell which branch of ${git.dir} is the default one.`,
      `git -C ${shellWord(git.dir)} switch -c main`,
    )
  );
}

/** `git` is in the person's checkout. With a null `networkLimit`, the remote is not asked. */
export async function findTrunk(
  git: Git,
  { base, forge: forced }: TrunkChoice,
  networkLimit: number | null,
): Promise<Trunk> {
  const anyRemote = await chooseRemote(git);
  const remote = forced ? null : anyRemote;
  const forge = remote ? await recogniseForge(git, remote) : ({ kind: "local" } as const);
  const hosted = forge.kind !== "local";
  if (base) {
    const branch = base.replace(/^refs\/heads\//, "");
    const isName = (await git.ask(["check-ref-format", `refs/heads/${branch}`])) !== null;
    if (!isName || (!hosted && !(await git.findCommit(`refs/heads/${branch}`)))) {
      refuse("no-trunk", `${git.dir} has no branch named "${base}".`, `git -C ${shellWord(git.dir)} branch`);
    }
    return { branch, remote, forge };
  }
  const suggested = anyRemote ? await remoteDefault(git, anyRemote, hosted ? networkLimit : null) : undefined;
  return { branch: (hosted && suggested) || (await localDefault(git, suggested)), remote, forge };
}

/** Fetches one branch and gives its commit, or null when the remote has no such branch. */
export async function fetchBranch(git: Git, remote: string, branch: string, limit: number): Promise<string | null> {
  const ref = `refs/remotes/${remote}/${branch}`;
  const args = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    remote,
    `+refs/heads/${branch}:${ref}`,
  ];
  let fetched = await git.attempt(args, { limit });
  // Two channels that fetch one branch at the same moment race for its ref.
  if (/cannot lock ref|unable to update local ref/.test(fetched.stderr)) fetched = await git.attempt(args, { limit });
  if (fetched.code === 0) return git.commitOf(ref);
  if (fetched.stderr.includes("couldn't find remote ref")) return null;
  throw new Error(`git could not fetch ${branch} from ${remote}: ${complaint(fetched)}`);
}

/** The trunk's commit, fetched first on a hosted forge. */
export async function freshTrunk(git: Git, trunk: Trunk, limit: number): Promise<string> {
  const commit = isHosted(trunk)
    ? await fetchBranch(git, trunk.remote, trunk.branch, limit)
    : await git.findCommit(trunkRef(trunk));
  if (commit) return commit;
  const here = `git -C ${shellWord(git.dir)}`;
  return isHosted(trunk)
    ? refuse(
        "no-trunk",
        `${trunk.remote} has no branch named ${trunk.branch}.`,
        `${here} push ${trunk.remote} ${shellWord(trunk.branch)}`,
      )
    : refuse("no-trunk", `${git.dir} has no branch named ${trunk.branch}.`, `${here} branch`);
}
