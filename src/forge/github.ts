/** GitHub and GitHub Enterprise, through the person's own gh. */

import { messageOf, refuse } from "../core/refusal.ts";
import type { Trunk } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { proposeOn, type BranchPulls, type Pull } from "./branch-pulls.ts";
import { TRUNK_MOVED, type Forge, type Proposal } from "./forge.ts";
import { gitHubCi } from "./github-ci.ts";
import { Gh } from "./github-cli.ts";
import { pulseOf, pulsePoints } from "./github-pulse.ts";
import { rationed } from "./github-ration.ts";
import type { GitHubAddress } from "./github-remote.ts";
import { gitHubTalk } from "./github-talk.ts";
import { mayPush, viewPullRequest } from "./github-view.ts";
import { rebaseGivesResult, refuseRebase } from "./rebase.ts";

type Method = "MERGE" | "SQUASH" | "REBASE";

interface Repository {
  /** Today's name. A remote's URL may still have the one from before a rename. */
  nameWithOwner: string;
  isArchived: boolean;
  /** Null for an app's token. */
  viewerPermission: string | null;
  viewerDefaultMergeMethod: Method;
  mergeCommitAllowed: boolean;
  squashMergeAllowed: boolean;
  rebaseMergeAllowed: boolean;
}

const REPOSITORY = `query WayariRepository($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {
  nameWithOwner isArchived viewerPermission viewerDefaultMergeMethod mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
} }`;

interface GitHubPull extends Pull {
  head: { ref: string; repo: { full_name: string } | null };
}

const PULL_ID = `query WayariPullId($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id } }
}`;

const ENQUEUE = `mutation WayariEnqueue($input: EnqueuePullRequestInput!) {
  enqueuePullRequest(input: $input) { clientMutationId }
}`;

/** `target` takes the pull request, and `source` has the branch. Both are `owner/name`. */
function branchPulls(
  gh: Gh,
  target: string,
  source: string,
  { title, branch, base }: Proposal,
): Omit<BranchPulls, "trunkBranch"> {
  const path = `repos/${target}/pulls`;
  const head = `${source.split("/")[0]}:${branch}`;
  const from = source === target ? { head: branch } : { head, head_repo: source };
  return {
    api: gh,
    path,
    async list() {
      const pulls = await gh.rest<GitHubPull[]>(
        "GET",
        `${path}?head=${encodeURIComponent(head)}&state=all&per_page=100`,
      );
      return pulls.filter((pull) => pull.head.ref === branch && pull.head.repo?.full_name === source);
    },
    create(body) {
      const send = (draft: boolean): Promise<Pull> => gh.rest("POST", path, { title, ...from, base, body, draft });
      return send(true).catch((error: unknown) => {
        if (!messageOf(error).includes("Draft pull requests are not supported")) throw error;
        return send(false);
      });
    },
  };
}

/** The methods that the repository allows, with the person's usual one first. */
function mergeMethods(repository: Repository): Method[] {
  const allowed = {
    MERGE: repository.mergeCommitAllowed,
    SQUASH: repository.squashMergeAllowed,
    REBASE: repository.rebaseMergeAllowed,
  };
  const order = new Set<Method>([repository.viewerDefaultMergeMethod, "MERGE", "SQUASH", "REBASE"]);
  return [...order].filter((method) => allowed[method]);
}

export function gitHubForge(git: Git, trunk: Trunk, address: GitHubAddress, limit: number): Forge {
  const gh = new Gh(address, git.env, limit);
  const lookUp = (names: object): (() => Promise<Repository>) => {
    let asked: Promise<Repository> | undefined;
    return () => (asked ??= gh.query<Repository>(REPOSITORY, names));
  };
  const repository = lookUp({});
  const own = address.fork ? lookUp(address.fork) : repository;
  const path = async (): Promise<string> => `repos/${(await repository()).nameWithOwner}`;

  return {
    talk: gitHubTalk(gh, { target: path, own: async () => `repos/${(await own()).nameWithOwner}` }),
    ci: gitHubCi(gh, path, trunk.branch),
    pulse: ({ number }, _branch, every) => pulseOf(gh, number, every),
    ration: (urgency, every, look) =>
      rationed({ host: address.host, every, pulsePoints: pulsePoints(), spent: gh.spent }, urgency, look),

    async requireAccess() {
      const [{ isArchived }, { nameWithOwner, viewerPermission }] = await Promise.all([repository(), own()]);
      if (isArchived)
        refuse(
          "repository-archived",
          `${gh.repository} is archived, so it takes no pull request.`,
          `gh repo view ${gh.repository} --web`,
        );
      if (!mayPush(viewerPermission))
        refuse(
          "no-push-access",
          `gh's account may read ${address.host}/${nameWithOwner}, but not push to it.`,
          `gh auth login --hostname ${address.host}`,
        );
    },

    async propose(proposal) {
      const [target, source] = await Promise.all([repository(), own()]);
      const pulls = branchPulls(gh, target.nameWithOwner, source.nameWithOwner, proposal);
      return proposeOn({ ...pulls, trunkBranch: trunk.branch }, proposal);
    },

    markReady: ({ number }) => gh.pr("ready", number),

    view: ({ number }, branch) => viewPullRequest(gh, git, trunk, { number, branch }),

    async merge({ number, url }, clearance) {
      const { head, queue } = clearance;
      // Given an empty pin, gh merges whatever is there.
      if (!/^[0-9a-f]{40,64}$/.test(head)) throw new Error(`"${head}" is not a commit to pin a merge to.`);
      if (queue) {
        // gh would turn on auto-merge, which could merge a later commit.
        const { pullRequest } = await gh.query<{ pullRequest: { id: string } }>(PULL_ID, { number });
        const input = { pullRequestId: pullRequest.id, expectedHeadOid: head };
        return void (await gh.rest("POST", "graphql", { query: ENQUEUE, variables: { input } }));
      }
      let isRebaseUnsafe = false;
      for (const method of mergeMethods(await repository())) {
        if (method === "REBASE" && !(await rebaseGivesResult(git, clearance))) {
          isRebaseUnsafe = true;
          continue;
        }
        try {
          return await gh.pr("merge", number, `--${method.toLowerCase()}`, "--match-head-commit", head);
        } catch (error) {
          const said = messageOf(error);
          if (said.includes("Base branch was modified"))
            refuse(TRUNK_MOVED, `${trunk.branch} moved during the merge. Nothing merged.`);
          // A rule on the branch can forbid a method that the repository allows.
          if (/(?:merges?|commits) (?:are|is) not allowed|must not contain merge commits/i.test(said)) continue;
          if (said.includes("can't be rebased")) {
            isRebaseUnsafe = true;
            continue;
          }
          if (/not mergeable|rule violations|protected branch/i.test(said))
            refuse("merge-blocked", `The forge will not merge this: ${said.replace(/^.*? failed: /, "")}`);
          throw error;
        }
      }
      if (isRebaseUnsafe) refuseRebase(url);
      refuse("merge-blocked", `GitHub allows no merge method for ${url}. Nothing merged.`, `gh pr view ${url} --web`);
    },
  };
}
