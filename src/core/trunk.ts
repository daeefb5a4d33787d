/** Where a repository's pull requests live. */
export type ForgeAddress = { kind: "local" } | { kind: "github"; host: string; owner: string; name: string };

/** The branch that channels are cut from and merge into. */
export interface Trunk {
  branch: string;
  /** The remote that Wayari pushes to, if any. */
  remote: string | null;
  forge: ForgeAddress;
}

export interface Repository {
  /** The person's own checkout. */
  root: string;
  commonDir: string;
}

export function isHosted(trunk: Trunk): trunk is Trunk & { remote: string } {
  return trunk.forge.kind !== "local" && trunk.remote !== null;
}

/** On a hosted forge the trunk is the remote's branch; otherwise it is the local one. */
export function trunkRef(trunk: Trunk): string {
  return isHosted(trunk) ? `refs/remotes/${trunk.remote}/${trunk.branch}` : `refs/heads/${trunk.branch}`;
}
