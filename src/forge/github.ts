/** GitHub and GitHub Enterprise, through the person's own gh. */

import type { PullRequest } from "../core/channel/channel.ts";
import { messageOf, refuse } from "../core/refusal.ts";
import type { Trunk } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { TRUNK_MOVED, type Forge, type Proposal } from "./forge.ts";
import { withOwnPart } from "./github-body.ts";
import { gitHubCi } from "./github-ci.ts";
import { Gh, hasStatus } from "./github-cli.ts";
import { pulseOf } from "./github-pulse.ts";
import type { GitHubAddress } from "./github-remote.ts";
import { gitHubTalk } from "./github-talk.ts";
import { viewPullRequest } from "./github-view.ts";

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

interface Pull {
  number: number;
  html_url: string;
  draft: boolean;
  state: "open" | "closed";
  merged_at: string | null;
  body: string | null;
  head: { ref: string; repo: { id: number } | null };
  base: { ref: string; repo: { id: number } };
}

const PULL_ID = `query WayariPullId($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id } }
}`;

const ENQUEUE = `mutation WayariEnqueue($input: EnqueuePullRequestInput!) {
  enqueuePullRequest(input: $input) { clientMutationId }
}`;

/** The pull requests of one branch of one repository. */
class BranchPulls {
  constructor(
    private readonly gh: Gh,
    private readonly nameWithOwner: string,
    private readonly trunkBranch: string,
    private readonly proposal: Proposal,
  ) {}

  async propose(): Promise<Pull> {
    const pulls = await this.list();
    const open = pulls.filter(({ state }) => state === "open");
    const choices = open.length > 0 ? open : pulls;
    const found = choices.find(({ number }) => number === this.proposal.known?.number) ?? choices[0];
    if (!found) return this.create(true);
    // One that was merged into a blocker's branch has not reached the trunk.
    if (found.merged_at) return found.base.ref === this.trunkBranch ? found : this.create(true);
    return this.update(found).catch((error: unknown) => {
      // GitHub will not reopen one whose branch was deleted or rewritten.
      if (found.state === "closed" && hasStatus(error, 422)) return this.create(true);
      throw error;
    });
  }

  /** Newest first. Anyone can give a fork's branch the same name, so a fork's are left out. */
  private async list(): Promise<Pull[]> {
    const { branch } = this.proposal;
    const head = encodeURIComponent(`${this.nameWithOwner.split("/")[0]}:${branch}`);
    const pulls = await this.gh.rest<Pull[]>("GET", `${this.path}?head=${head}&state=all&per_page=100`);
    return pulls.filter((pull) => pull.head.ref === branch && pull.head.repo?.id === pull.base.repo.id);
  }

  private async create(draft: boolean): Promise<Pull> {
    const { title, branch, base, body } = this.proposal;
    try {
      const fields = { title, head: branch, base, body: withOwnPart("", body), draft };
      return await this.gh.rest<Pull>("POST", this.path, fields);
    } catch (error) {
      if (draft && messageOf(error).includes("Draft pull requests are not supported")) return this.create(false);
      // The write may have gone through unanswered, or an earlier one may have landed since the last look.
      const made = (await this.list()).find(({ state }) => state === "open");
      if (!made) throw error;
      return this.update(made);
    }
  }

  /** The title is left alone, as the goal never changes and a person may have improved on it. */
  private async update(pull: Pull): Promise<Pull> {
    const path = `${this.path}/${pull.number}`;
    // A closed one takes no new base, so it is reopened first.
    if (pull.state === "closed") await this.gh.rest("PATCH", path, { state: "open" });
    const body = withOwnPart(pull.body ?? "", this.proposal.body);
    const { base } = this.proposal;
    const changes = { ...(body !== pull.body && { body }), ...(pull.base.ref !== base && { base }) };
    return Object.keys(changes).length > 0 ? this.gh.rest<Pull>("PATCH", path, changes) : pull;
  }

  private get path(): string {
    return `repos/${this.nameWithOwner}/pulls`;
  }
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
  let asked: Promise<Repository> | undefined;
  const repository = (): Promise<Repository> => (asked ??= gh.query<Repository>(REPOSITORY));
  const path = async (): Promise<string> => `repos/${(await repository()).nameWithOwner}`;

  return {
    talk: gitHubTalk(gh, path),
    ci: gitHubCi(gh, path, trunk.branch),
    pulse: ({ number }, _branch, every) => pulseOf(gh, number, every),

    async requireAccess() {
      const { isArchived, viewerPermission } = await repository();
      if (isArchived)
        refuse(
          "repository-archived",
          `${gh.repository} is archived, so it takes no pull request.`,
          `gh repo view ${gh.repository} --web`,
        );
      if (viewerPermission === "READ" || viewerPermission === "TRIAGE")
        refuse(
          "no-push-access",
          `gh's account may read ${gh.repository}, but not push to it.`,
          `gh auth login --hostname ${address.host}`,
        );
    },

    async propose(proposal): Promise<PullRequest> {
      const pull = await new BranchPulls(gh, (await repository()).nameWithOwner, trunk.branch, proposal).propose();
      return { number: pull.number, url: pull.html_url, draft: pull.draft };
    },

    markReady: ({ number }) => gh.pr("ready", number),

    view: ({ number }, branch) => viewPullRequest(gh, git, trunk, { number, branch }),

    async merge({ number, url }, { head, queue }) {
      // Given an empty pin, gh merges whatever is there.
      if (!/^[0-9a-f]{40,64}$/.test(head)) throw new Error(`"${head}" is not a commit to pin a merge to.`);
      if (queue) {
        // gh would turn on auto-merge, which could merge a later commit.
        const { pullRequest } = await gh.query<{ pullRequest: { id: string } }>(PULL_ID, { number });
        const input = { pullRequestId: pullRequest.id, expectedHeadOid: head };
        return void (await gh.rest("POST", "graphql", { query: ENQUEUE, variables: { input } }));
      }
      for (const method of mergeMethods(await repository())) {
        try {
          return await gh.pr("merge", number, `--${method.toLowerCase()}`, "--match-head-commit", head);
        } catch (error) {
          const said = messageOf(error);
          if (said.includes("Base branch was modified"))
            refuse(TRUNK_MOVED, `${trunk.branch} moved during the merge. Nothing merged.`);
          // A rule on the branch can forbid a method that the repository allows.
          if (!/(?:merges?|commits) (?:are|is) not allowed|must not contain merge commits|can't be rebased/i.test(said))
            throw error;
        }
      }
      refuse("merge-blocked", `GitHub allows no merge method for ${url}. Nothing merged.`, `gh pr view ${url} --web`);
    },
  };
}
