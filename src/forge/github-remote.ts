/** Tells from a remote's URL whether it is on GitHub. It never runs gh, and reaches no network. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../core/environment.ts";
import type { ForgeAddress } from "../core/trunk.ts";
import type { RemoteUrl } from "./remote-url.ts";

export type GitHubAddress = Extract<ForgeAddress, { kind: "github" }>;

async function isGitHubHost(host: string, env: Env): Promise<boolean> {
  if (host === "github.com" || host === env.GH_HOST?.toLowerCase()) return true;
  const folder = env.GH_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(env.HOME ?? "", ".config"), "gh");
  const file = join(folder, "hosts.yml");
  if (!existsSync(file)) return false;
  const { parseDocument } = await import("yaml");
  return parseDocument(readFileSync(file, "utf8")).has(host);
}

export async function gitHubAddress({ root, owner, name, ...url }: RemoteUrl, env: Env): Promise<GitHubAddress | null> {
  const host = url.host.toLowerCase().replace(/^(?:ssh|www)\.(?=github\.com$)/, "");
  // gh cannot be pointed at a web port or a path.
  return root === url.host && (await isGitHubHost(host, env)) ? { kind: "github", host, owner, name } : null;
}
