/** Finds a repository's trunk. */

import { refuse } from "../core/refusal.ts";
import { listed, shellWord, unique } from "../core/text.ts";
import { isHosted, trunkRef, trunkRemote, type Trunk } from "../core/trunk.ts";
import type { Git, GitConfig } from "../system/git.ts";
import { fetchBranch } from "./fetch.ts";
import { recogniseForge } from "./registry.ts";
import { remoteUrls } from "./remote-url.ts";

export interface TrunkChoice {
  /** Another branch than the default one. `upstream/main` is one of a fork's parent. */
  base?: string | undefined;
  /** `local` leaves the remote out altogether. */
  forge?: "local" | undefined;
}

const USUAL_NAMES = ["main", "master", "trunk"];
const RARER_NAMES = ["develop", "development", "dev"];

const remotesIn = (config: GitConfig): string[] =>
  unique([...config.keys()].flatMap((key) => /^remote\.(.+)\.[^.]+$/.exec(key)?.[1] ?? [])).toSorted();

function chooseRemote(config: GitConfig): string | null {
  const remotes = remotesIn(config);
  const preferred = config.get("remote.pushdefault")?.at(-1);
  return [preferred, "origin", ...remotes].find((name) => name && remotes.includes(name)) ?? null;
}

async function remoteDefault(git: Git, remote: string, limit: number | null): Promise<string | undefined> {
  const known = await git.ask(["symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`]);
  // The remote's own answer comes first, as a clone remembers only what the default was when it was made.
  const answer = limit === null ? null : await git.ask(["ls-remote", "--symref", remote, "HEAD"], { limit });
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(answer ?? "")?.[1] ?? known?.slice(`refs/remotes/${remote}/`.length);
}

async function localDefault(git: Git, suggested: string | undefined): Promise<string> {
  const firstBranch = async (names: string[]): Promise<string | undefined> =>
    names[(await git.findCommits(names.map((name) => `refs/heads/${name}`))).findIndex(Boolean)];
  const usual = await firstBranch(suggested ? [suggested, ...USUAL_NAMES] : USUAL_NAMES);
  if (usual) return usual;
  // The branch that the person stands on is the last guess, as it is often a feature's.
  const [configured, current] = await Promise.all([
    git.ask(["config", "init.defaultBranch"]),
    git.ask(["branch", "--show-current"]),
  ]);
  const found = await firstBranch([configured ?? "", ...RARER_NAMES, current ?? ""]);
  if (found) return found;
  const branches = await git.lines(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"]);
  const own = branches.filter((name) => !/^(?:channel|agent)\//.test(name));
  return refuse(
    "no-trunk",
    `Wayari cannot tell which branch of ${git.dir} is the default one.${own.length > 0 ? ` It has ${listed(own, 5)}.` : ""}`,
    `git -C ${shellWord(git.dir)} switch ${own[0] ? shellWord(own[0]) : "-c main"}`,
  );
}

const UPSTREAM_KEY = "wayari.upstream";

/** The remote that a fork's pull requests go to, and `base` less that remote's name. Only the person's word picks one. */
async function chooseUpstream(
  git: Git,
  remote: string,
  base: string | undefined,
): Promise<{ upstream?: string; base: string | undefined }> {
  const config = await git.config();
  const [remotes, configured] = [remotesIn(config), config.get(UPSTREAM_KEY)?.at(-1)];
  const named = remotes.find((name) => base?.startsWith(`${name}/`));
  const isBranch =
    named && ((await git.findCommit(`refs/remotes/${remote}/${base}`)) ?? (await git.findCommit(`refs/heads/${base}`)));
  const chosen = named && !isBranch ? { name: named, base: base?.slice(named.length + 1) } : { name: configured, base };
  if (chosen.name && !remotes.includes(chosen.name))
    refuse(
      "no-remote",
      `git's ${UPSTREAM_KEY} names "${chosen.name}", which is not a remote of ${git.dir}.`,
      `git -C ${shellWord(git.dir)} remote -v`,
    );
  return { base: chosen.base, ...(chosen.name && chosen.name !== remote && { upstream: chosen.name }) };
}

/** `checkout` is the person's checkout. With a null `networkLimit`, the remote is not asked. */
export async function findTrunk(checkout: Git, choice: TrunkChoice, networkLimit: number | null): Promise<Trunk> {
  const git = checkout.readingConfigOnce();
  const anyRemote = chooseRemote(await git.config());
  const remote = choice.forge ? null : anyRemote;
  const { base: own, ...parent } = remote ? await chooseUpstream(git, remote, choice.base) : { base: choice.base };
  const forge = remote ? await recogniseForge(git, remote, parent.upstream) : ({ kind: "local" } as const);
  const hosted = forge.kind !== "local";
  // On the local forge the trunk is the person's own branch, which `origin/main` does not name.
  const base = hosted ? own : choice.base;
  if (base) {
    const branch = base.replace(/^refs\/heads\//, "");
    const isName = (await git.ask(["check-ref-format", `refs/heads/${branch}`])) !== null;
    if (!isName || (!hosted && !(await git.findCommit(`refs/heads/${branch}`)))) {
      refuse("no-trunk", `${git.dir} has no branch named "${base}".`, `git -C ${shellWord(git.dir)} branch`);
    }
    return { branch, remote, forge, ...parent };
  }
  const source = parent.upstream ?? anyRemote;
  const suggested = source ? await remoteDefault(git, source, hosted ? networkLimit : null) : undefined;
  return { branch: (hosted && suggested) || (await localDefault(git, suggested)), remote, forge, ...parent };
}

/** The trunk's commit, fetched first on a hosted forge. */
export async function freshTrunk(git: Git, trunk: Trunk, limit: number): Promise<string> {
  const commit = isHosted(trunk)
    ? await fetchBranch(git, trunkRemote(trunk), trunk.branch, limit)
    : await git.findCommit(trunkRef(trunk));
  if (commit) return commit;
  const here = `git -C ${shellWord(git.dir)}`;
  return isHosted(trunk)
    ? refuse(
        "no-trunk",
        `${trunkRemote(trunk)} has no branch named ${trunk.branch}.`,
        trunk.upstream
          ? `${here} ls-remote --heads ${trunk.upstream}`
          : `${here} push ${trunk.remote} ${shellWord(trunk.branch)}`,
      )
    : refuse("no-trunk", `${git.dir} has no branch named ${trunk.branch}.`, `${here} branch`);
}

/** Where else a pull request could go, or where it goes when that is not the obvious place. */
export async function forgeHints(git: Git, { remote, upstream, forge, branch }: Trunk): Promise<string[]> {
  if (!remote) return [];
  if (forge.kind === "local") {
    const { value: url } = await remoteUrls(git, remote, "push").next();
    return url ? [`If it is on Gitea or Forgejo, say so with: git config wayari.gitea https://${url.root}`] : [];
  }
  if (forge.fork) return [`Its pull request goes from your fork to ${forge.owner}/${forge.name}.`];
  const config = await git.config();
  if (upstream || remote === "upstream" || config.get(UPSTREAM_KEY)?.at(-1)) return [];
  return remotesIn(config).includes("upstream")
    ? [`Its pull request stays in ${forge.owner}/${forge.name}; --base upstream/${branch} sends it to upstream.`]
    : [];
}
