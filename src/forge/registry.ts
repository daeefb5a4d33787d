import { refuse } from "../core/refusal.ts";
import type { Timers } from "../core/timers.ts";
import { isHosted, type ForgeAddress, type Trunk } from "../core/trunk.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import type { Git } from "../system/git.ts";
import { seenThrough } from "./flattened.ts";
import type { Forge } from "./forge.ts";
import { giteaAddress, giteaBehindSsh } from "./gitea-remote.ts";
import { giteaForge } from "./gitea.ts";
import { gitHubAddress } from "./github-remote.ts";
import { gitHubForge } from "./github.ts";
import { localForge } from "./local.ts";
import { remoteUrls, type RemoteUrl } from "./remote-url.ts";

async function addressOf(git: Git, remote: string, use: "push" | "fetch"): Promise<ForgeAddress> {
  let first: RemoteUrl | undefined;
  for await (const url of remoteUrls(git, remote, use)) {
    const address = (await gitHubAddress(url, git.env)) ?? (await giteaAddress(git, url));
    if (address) return address;
    first ??= url;
  }
  return (first && (await giteaBehindSsh(git, first))) ?? { kind: "local" };
}

/** Where the pull requests of a remote's branches go: to its own repository, or to that of the remote `upstream`. */
export async function recogniseForge(git: Git, remote: string, upstream?: string): Promise<ForgeAddress> {
  const own = await addressOf(git, remote, "push");
  if (!upstream) return own;
  const parent = await addressOf(git, upstream, "fetch");
  if (own.kind === "local" || parent.kind !== own.kind || parent.host !== own.host)
    refuse(
      "other-forge",
      `A pull request can go from ${remote} to ${upstream} only when both are on one GitHub, Gitea or Forgejo server.`,
      "git remote -v",
    );
  const isSame = `${own.owner}/${own.name}`.toLowerCase() === `${parent.owner}/${parent.name}`.toLowerCase();
  return isSame ? parent : { ...parent, fork: { owner: own.owner, name: own.name } };
}

export function openForge(git: Git, trunk: Trunk, timers: Timers, localBodyFile: string): Forge {
  const { forge } = trunk;
  if (forge.kind === "github") return gitHubForge(git, trunk, forge, timers.network);
  if (forge.kind === "gitea" && isHosted(trunk)) return giteaForge(git, trunk, forge, timers.network);
  return localForge(git, trunk, localBodyFile);
}

export function forgeOf({ git, channel, settings, home }: ChannelContext): Forge {
  const forge = openForge(git, channel.trunk, settings.timers, home.channel(channel.id, "pull-request.md"));
  return channel.flattened ? seenThrough(forge, channel.flattened) : forge;
}
