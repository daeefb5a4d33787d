interface Hosted {
  host: string;
  owner: string;
  name: string;
  /** The repository that has the channels' branches, when that is a fork of this one. */
  fork?: { owner: string; name: string };
}

/** `gitea` is Forgejo too, and its `url` is the server's web address. */
export type HostedAddress = (Hosted & { kind: "github" }) | (Hosted & { kind: "gitea"; url: string });

/** Where a repository's pull requests live. */
export type ForgeAddress = { kind: "local" } | HostedAddress;

/** The branch that channels are cut from and merge into. */
export interface Trunk {
  branch: string;
  /** The remote that Wayari pushes to, if any. */
  remote: string | null;
  /** The remote that has the trunk, when `remote` is a fork of it. */
  upstream?: string;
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

export const isFromFork = ({ forge }: Trunk): boolean => forge.kind !== "local" && forge.fork !== undefined;

/** The remote that the trunk is fetched from. */
export const trunkRemote = ({ upstream, remote }: Trunk & { remote: string }): string => upstream ?? remote;

/** The trunk as `--base` takes it. */
export const baseName = ({ upstream, branch }: Trunk): string => (upstream ? `${upstream}/${branch}` : branch);

/** On a hosted forge the trunk is the remote's branch; otherwise it is the local one. */
export function trunkRef(trunk: Trunk): string {
  return isHosted(trunk) ? `refs/remotes/${trunkRemote(trunk)}/${trunk.branch}` : `refs/heads/${trunk.branch}`;
}
