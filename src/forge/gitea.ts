/** Gitea and Forgejo, through their REST API. */

import { messageOf, refuse } from "../core/refusal.ts";
import { BEHIND, STILL_CHECKING } from "../core/ship/merge-rules.ts";
import type { Trunk } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { proposeOn } from "./branch-pulls.ts";
import { TRUNK_MOVED, type Clearance, type Forge, type Proposal } from "./forge.ts";
import { Gitea } from "./gitea-api.ts";
import { giteaCi, statusesOf } from "./gitea-checks.ts";
import type { GiteaAddress } from "./gitea-remote.ts";
import { giteaTalk } from "./gitea-talk.ts";
import { viewOnGitea, type GiteaPull } from "./gitea-view.ts";
import { rebaseGivesResult, refuseRebase } from "./rebase.ts";
import { hasStatus, nullOn } from "./rest.ts";

/** Each merge method, by the setting that allows it. */
const METHODS = {
  merge: "allow_merge_commits",
  squash: "allow_squash_merge",
  rebase: "allow_rebase",
  "rebase-merge": "allow_rebase_explicit",
  "fast-forward-only": "allow_fast_forward_only_merge",
} as const;

type Method = keyof typeof METHODS;

interface Repository extends Record<(typeof METHODS)[Method], boolean> {
  id: number;
  /** Today's name. A remote's URL may still have the one from before a rename. */
  full_name: string;
  html_url: string;
  owner: { login: string };
  archived: boolean;
  has_pull_requests: boolean;
  has_actions: boolean;
  permissions: { push: boolean };
  default_merge_style: string;
}

/** A draft is a pull request whose title starts so. */
const DRAFT_MARKS = /^(?:\s*(?:WIP:|\[WIP\]))+\s*/i;

/** The methods that the repository allows, with its usual one first. */
function allowedMethods(repository: Repository): Method[] {
  const allowed = (Object.keys(METHODS) as Method[]).filter((method) => repository[METHODS[method]]);
  return allowed.toSorted(
    (a, b) => Number(b === repository.default_merge_style) - Number(a === repository.default_merge_style),
  );
}

/** Reads the server's no to a merge. */
function refuseMerge(error: unknown, trunkBranch: string): never {
  const said = messageOf(error).replace(/^.*? failed: | \(HTTP \d+\)$/g, "");
  if (said.includes("try again later"))
    refuse(STILL_CHECKING, "The forge is still working out whether it can merge. Nothing merged.");
  if (said.includes("behind the base"))
    refuse(BEHIND, `The branch must be up to date with ${trunkBranch}. Nothing merged.`);
  if (said.includes("push out of date")) refuse(TRUNK_MOVED, `${trunkBranch} moved during the merge. Nothing merged.`);
  if (hasStatus(error, 403, 405)) refuse("merge-blocked", `The forge will not merge this: ${said}. Nothing merged.`);
  throw error;
}

export function giteaForge(git: Git, trunk: Trunk & { remote: string }, address: GiteaAddress, limit: number): Forge {
  const api = new Gitea(address, git, limit);
  const lookUp = ({ owner, name }: { owner: string; name: string }): (() => Promise<Repository>) => {
    let asked: Promise<Repository> | undefined;
    const ask = async (): Promise<Repository> =>
      (await api.rest<Repository>("GET", `repos/${owner}/${name}`).catch(nullOn(404))) ??
      refuse(
        "no-push-access",
        `${address.url}/${owner}/${name} does not exist, or your token cannot see it.`,
        api.signInLine,
      );
    return () => (asked ??= ask());
  };
  const target = lookUp(address);
  const own = address.fork ? lookUp(address.fork) : target;
  const path = async (): Promise<string> => `repos/${(await target()).full_name}`;
  const pullPath = async (number: number): Promise<string> => `${await path()}/pulls/${number}`;
  const pullNumbered = async (number: number): Promise<GiteaPull> => api.rest("GET", await pullPath(number));

  /** The server ignores a filter by branch, so a pull request that is not known is looked for among the open ones. */
  async function pullsOf({ branch, known }: Proposal): Promise<GiteaPull[]> {
    const last = known && (await pullNumbered(known.number).catch(nullOn(404)));
    if (last?.state === "open") return [last];
    const open = await api.list<GiteaPull>(`${await path()}/pulls?state=open`);
    const { id } = await own();
    return [...open.filter(({ head }) => head.label === branch && head.repo_id === id), ...(last ? [last] : [])];
  }

  async function dropDraftMark({ number, title }: GiteaPull): Promise<GiteaPull> {
    return api.rest("PATCH", await pullPath(number), { title: title.replace(DRAFT_MARKS, "") || "A change" });
  }

  async function createPull({ title, branch, base }: Proposal, body: string): Promise<GiteaPull> {
    const head = address.fork ? `${(await own()).owner.login}:${branch}` : branch;
    const pull = await api.rest<GiteaPull>("POST", `${await path()}/pulls`, {
      title: `WIP: ${title}`,
      head,
      base,
      body,
    });
    // A server may be set to know drafts by other words.
    return pull.draft ? pull : dropDraftMark(pull);
  }

  async function methodFor(url: string, clearance: Clearance): Promise<Method> {
    const allowed = allowedMethods(await target());
    const isUpToDate = await git.contains(clearance.head, clearance.trunkCommit);
    for (const method of allowed) {
      if (method === "fast-forward-only" && !isUpToDate) continue;
      if (!method.startsWith("rebase") || (await rebaseGivesResult(git, clearance))) return method;
    }
    if (allowed.includes("fast-forward-only")) refuseMerge("behind the base", trunk.branch);
    if (allowed.length > 0) refuseRebase(url);
    refuse("merge-blocked", `The forge allows no merge method for ${url}. Nothing merged.`);
  }

  return {
    talk: giteaTalk(api, { target: path, own: async () => `repos/${(await own()).full_name}` }),
    ci: giteaCi(api, path, trunk.branch, address.url),

    async pulse({ number }) {
      const pull = await pullNumbered(number);
      const { state, draft, head, base, mergeable } = pull;
      const statuses = state === "open" ? await statusesOf(api, await path(), head.sha) : [];
      // A conflict and a check that is under way look alike, so each move of the base is then looked into.
      const seen = [state, draft, head.sha, base.ref, mergeable || base.sha];
      const checks = statuses
        .map(({ id }) => id)
        .toSorted()
        .join();
      return { state: JSON.stringify(seen), checks, talk: `${pull.updated_at} ${pull.review_comments}` };
    },

    async requireAccess() {
      const [{ archived, has_pull_requests: takesPulls, html_url: url }, pushedTo] = await Promise.all([
        target(),
        own(),
        // Comments are written later, when nobody may be there to mend a token that lacks their scopes.
        api.rest("GET", "user"),
        api.rest("GET", `repos/${address.owner}/${address.name}/labels?limit=1`).catch(nullOn(404)),
      ]);
      if (archived || !takesPulls)
        refuse(
          archived ? "repository-archived" : "no-pull-requests",
          `${url} ${archived ? "is archived, so it takes no pull request" : "has pull requests switched off"}.`,
          "wayari doctor",
        );
      if (!pushedTo.permissions.push)
        refuse("no-push-access", `Your account may read ${pushedTo.html_url}, but not push to it.`, api.signInLine);
    },

    async propose(proposal) {
      const [list, create] = [() => pullsOf(proposal), (body: string) => createPull(proposal, body)];
      return proposeOn({ api, path: `${await path()}/pulls`, trunkBranch: trunk.branch, list, create }, proposal);
    },

    async markReady({ number, url }) {
      const pull = await pullNumbered(number);
      if (pull.draft && (await dropDraftMark(pull)).draft)
        refuse(
          "draft",
          `The title of ${url} still marks it as a draft. Change it there, then resume.`,
          "wayari status",
        );
    },

    async view({ number }, branch) {
      const { has_actions: hasActions } = await target();
      return viewOnGitea(
        { api, git, trunk, server: address.url, path: await path(), hasActions, limit },
        number,
        branch,
      );
    },

    async merge({ number, url }, clearance) {
      // The branch stays, as deleting it could close a follower's pull request.
      const pinned = { head_commit_id: clearance.head, delete_branch_after_merge: false };
      const order = { Do: await methodFor(url, clearance), ...pinned };
      await api
        .rest("POST", `${await pullPath(number)}/merge`, order)
        .catch((error: unknown) => refuseMerge(error, trunk.branch));
    },
  };
}
