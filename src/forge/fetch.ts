import type { Git } from "../system/git.ts";
import { fetchRefs } from "../system/git-transfer.ts";
import { complaint, type Ran } from "../system/process.ts";
import { ForgeError } from "./rest.ts";

/** Fetches one branch and gives its commit, or null when the remote has no such branch. */
export async function fetchBranch(git: Git, remote: string, branch: string, limit: number): Promise<string | null> {
  const ref = `refs/remotes/${remote}/${branch}`;
  const fetch = (): Promise<Ran> => fetchRefs(git, remote, `+refs/heads/${branch}:${ref}`, limit);
  let fetched = await fetch();
  // Two channels that fetch one branch at the same moment race for its ref.
  if (/cannot lock ref|unable to update local ref/.test(fetched.stderr)) fetched = await fetch();
  if (fetched.code === 0) return git.commitOf(ref);
  if (fetched.stderr.includes("couldn't find remote ref")) return null;
  throw new ForgeError(`git could not fetch ${branch} from ${remote}: ${complaint(fetched)}`, null);
}
