import type { Timers } from "../core/timers.ts";
import type { ForgeAddress, Trunk } from "../core/trunk.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import type { Git } from "../system/git.ts";
import type { Forge } from "./forge.ts";
import { gitHubAddress } from "./github-remote.ts";
import { gitHubForge } from "./github.ts";
import { localForge } from "./local.ts";

/** The forge that a remote belongs to. */
export async function recogniseForge(git: Git, remote: string): Promise<ForgeAddress> {
  return (await gitHubAddress(git, remote)) ?? { kind: "local" };
}

export function openForge(git: Git, trunk: Trunk, timers: Timers, localBodyFile: string): Forge {
  if (trunk.forge.kind === "github") return gitHubForge(git, trunk, trunk.forge, timers.network);
  return localForge(git, trunk, localBodyFile);
}

export function forgeOf({ git, channel, settings, home }: ChannelContext): Forge {
  return openForge(git, channel.trunk, settings.timers, home.channel(channel.id, "pull-request.md"));
}
