/** Fetches and pushes that move only the refs they name. In a mirror clone, git's own would also reset local branches. */

import type { Git } from "./git.ts";
import type { Ran } from "./process.ts";

const INTO_LOCAL_BRANCHES = /:refs\/(?:\*|heads\/)/;

export function fetchRefs(git: Git, remote: string, refspec: string, limit: number): Promise<Ran> {
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
  return git.attempt(["fetch", ...flags, remote, refspec], { limit });
}

export async function pushRefs(
  git: Git,
  remote: string,
  refspecs: readonly string[],
  flags: readonly string[],
  limit: number,
): Promise<Ran> {
  const config = await git.config();
  const [mirror, fetch] = [`remote.${remote}.mirror`, `remote.${remote}.fetch`];
  const settings = [
    ...(config.has(mirror) ? ["-c", `${mirror}=false`] : []),
    // A push also moves whichever ref a fetch would.
    ...(config.get(fetch)?.some((one) => INTO_LOCAL_BRANCHES.test(one)) ? ["-c", `${fetch}=^refs/heads/*`] : []),
  ];
  const push = ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"];
  return git.attempt([...settings, ...push, ...flags, remote, ...refspecs], { limit });
}
