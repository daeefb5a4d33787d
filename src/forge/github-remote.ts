/** Tells from a remote's URL whether it is on GitHub. It never runs gh, and reaches no network. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../core/environment.ts";
import type { ForgeAddress } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { attempt } from "../system/process.ts";

export type GitHubAddress = Extract<ForgeAddress, { kind: "github" }>;

interface RemoteUrl {
  host: string;
  owner: string;
  name: string;
  ssh: boolean;
}

const SSH_CONFIG_LIMIT_MS = 10_000;

/** Null for a local path, and for any URL that does not name `host/owner/name`. */
export function parseRemoteUrl(text: string): RemoteUrl | null {
  const withScheme = text.includes("://") ? text : text.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(withScheme)) return null;
  const { protocol, hostname, port, pathname } = new URL(withScheme);
  const ssh = /^(?:ssh|git\+ssh|ssh\+git):$/.test(protocol);
  const [, owner, name] = /^\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/.exec(pathname) ?? [];
  // gh cannot be pointed at a web port.
  const reachable = ssh || (/^(?:https?|git):$/.test(protocol) && port === "");
  return owner && name && reachable && /^\w[\w.-]*$/.test(hostname) ? { host: hostname, owner, name, ssh } : null;
}

const apiHost = (host: string): string => host.toLowerCase().replace(/^(?:ssh|www)\.(?=github\.com$)/, "");

async function isGitHubHost(host: string, env: Env): Promise<boolean> {
  if (host === "github.com" || host === env.GH_HOST?.toLowerCase()) return true;
  const folder = env.GH_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(env.HOME ?? "", ".config"), "gh");
  const file = join(folder, "hosts.yml");
  if (!existsSync(file)) return false;
  const { parseDocument } = await import("yaml");
  return parseDocument(readFileSync(file, "utf8")).has(host);
}

/** The host behind an alias, according to the ssh that git would run. */
async function hostBehind(git: Git, alias: string): Promise<string> {
  const ssh = git.env.GIT_SSH_COMMAND || (await git.ask(["config", "core.sshCommand"])) || "ssh";
  const { stdout } = await attempt("sh", ["-c", `${ssh} -G "$1"`, "sh", alias], {
    env: git.env,
    cwd: git.dir,
    limit: SSH_CONFIG_LIMIT_MS,
  });
  return /^hostname (\S+)/m.exec(stdout)?.[1] ?? alias;
}

async function addressOf(git: Git, text: string): Promise<GitHubAddress | null> {
  const url = parseRemoteUrl(text);
  if (!url) return null;
  const at = async (host: string): Promise<GitHubAddress | null> =>
    (await isGitHubHost(host, git.env)) ? { kind: "github", host, owner: url.owner, name: url.name } : null;
  return (await at(apiHost(url.host))) ?? (url.ssh ? at(apiHost(await hostBehind(git, url.host))) : null);
}

/** The URL as it was written comes first, since `insteadOf` may turn it into a mirror's; then what git makes of it. */
export async function gitHubAddress(git: Git, remote: string): Promise<GitHubAddress | null> {
  const configured = (key: string): Promise<string | null> =>
    git.ask(["config", "--get-all", `remote.${remote}.${key}`]);
  const [pushUrls, urls, expanded] = await Promise.all([
    configured("pushurl"),
    configured("url"),
    git.ask(["remote", "get-url", "--push", "--all", "--", remote]),
  ]);
  for (const url of new Set([pushUrls ?? urls, expanded].flatMap((lines) => lines?.split("\n") ?? []))) {
    const address = await addressOf(git, url);
    if (address) return address;
  }
  return null;
}
