/** Reads a remote's URL. It reaches no network. */

import type { Git } from "../system/git.ts";
import { attempt } from "../system/process.ts";

export interface RemoteUrl {
  host: string;
  owner: string;
  name: string;
  ssh: boolean;
  /** The host, a web port if there is one, and any path before `/owner/name`. */
  root: string;
}

const SSH_CONFIG_LIMIT_MS = 10_000;

/** Null for a local path, and for any URL that does not end in `owner/name`. */
export function parseRemoteUrl(text: string): RemoteUrl | null {
  const withScheme = text.includes("://") ? text : text.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(withScheme)) return null;
  const { protocol, hostname, host, pathname } = new URL(withScheme);
  const ssh = /^(?:ssh|git\+ssh|ssh\+git):$/.test(protocol);
  const [, folder, owner, name] = /^(.*)\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/.exec(pathname) ?? [];
  const isRemote = (ssh || /^(?:https?|git):$/.test(protocol)) && /^\w[\w.-]*$/.test(hostname);
  return owner && name && isRemote
    ? { host: hostname, owner, name, ssh, root: `${ssh ? hostname : host}${folder}` }
    : null;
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

/**
 * Each way to read where a remote is. The URL as it was written comes first, since `insteadOf` may turn it into a
 * mirror's; then the host behind an ssh alias; then what git makes of it.
 */
export async function* remoteUrls(
  git: Git,
  remote: string,
  use: "push" | "fetch",
): AsyncGenerator<RemoteUrl, undefined> {
  const config = await git.config();
  const written = (use === "push" && config.get(`remote.${remote}.pushurl`)) || config.get(`remote.${remote}.url`);
  const expanded = [...config.keys()].some((key) => key.startsWith("url."))
    ? await git.ask(["remote", "get-url", ...(use === "push" ? ["--push"] : []), "--all", "--", remote])
    : null;
  for (const text of new Set([...(written ?? []), ...(expanded?.split("\n") ?? [])])) {
    const url = parseRemoteUrl(text);
    if (!url) continue;
    yield url;
    if (!url.ssh) continue;
    const host = await hostBehind(git, url.host);
    yield { ...url, host, root: url.root.replace(url.host, host) };
  }
}
