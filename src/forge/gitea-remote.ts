/** Tells whether a remote is on a Gitea or Forgejo server. Only the person's word makes it one, so no token goes to a guess. */

import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import type { ForgeAddress } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import type { RemoteUrl } from "./remote-url.ts";

export type GiteaAddress = Extract<ForgeAddress, { kind: "gitea" }>;

const PREFIXES = ["GITEA", "FORGEJO"];
const CONFIG_KEY = "wayari.gitea";

/** A server's web address with no closing slash, or null when the text is not one. */
function serverOf(text: string): string | null {
  const typed = text.trim();
  const whole = typed.includes("://") ? typed : `https://${typed}`;
  if (!URL.canParse(whole)) return null;
  const { protocol, origin, pathname } = new URL(whole);
  return /^https?:$/.test(protocol) ? origin + pathname.replace(/(?:\/api\/v1)?\/*$/, "") : null;
}

/** The variable whose token is meant for this server. */
export function tokenVariable(env: Env, server: string): string | undefined {
  const prefix = PREFIXES.find((one) => env[`${one}_TOKEN`]?.trim() && serverOf(env[`${one}_URL`] ?? "") === server);
  return prefix && `${prefix}_TOKEN`;
}

async function configured(git: Git, ...scope: string[]): Promise<string[]> {
  const values = (await git.ask(["config", ...scope, "--get-all", CONFIG_KEY]))?.split("\n") ?? [];
  return values.map(
    (value) =>
      serverOf(value) ??
      refuse(
        "bad-forge",
        `git's ${CONFIG_KEY} must be a server's web address, such as https://codeberg.org.`,
        `git config --show-origin --get-all ${CONFIG_KEY}`,
      ),
  );
}

function addressAt(url: string, { owner, name }: RemoteUrl): GiteaAddress {
  return { kind: "gitea", url, host: new URL(url).host, owner, name };
}

export async function giteaAddress(git: Git, remote: RemoteUrl): Promise<GiteaAddress | null> {
  const fromEnv = PREFIXES.flatMap((prefix) => serverOf(git.env[`${prefix}_URL`] ?? "") ?? []);
  const server = [...(await configured(git)).toReversed(), ...fromEnv].find((url) =>
    remote.ssh ? new URL(url).hostname === remote.root.toLowerCase() : url.replace(/^\w+:\/\//, "") === remote.root,
  );
  return server ? addressAt(server, remote) : null;
}

/** A server may take ssh under another name than its pages, which only the repository's own setting can say. */
export async function giteaBehindSsh(git: Git, remote: RemoteUrl): Promise<GiteaAddress | null> {
  const server = remote.ssh && (await configured(git, "--local")).at(-1);
  return server ? addressAt(server, remote) : null;
}
