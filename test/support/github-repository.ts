/** What the stand-in for GitHub knows and does, apart from the wire. */

/** GitHub's own no, as opposed to a call that the stand-in does not know. */
export class Rejection extends Error {}

export function reject(message) {
  throw new Rejection(message);
}

const METHOD_NAMES = { MERGE: "Merge commits", SQUASH: "Squash merges", REBASE: "Rebase merges" };

export function openRepository(factory, host) {
  const git = (...args) => factory.git(args, factory.origin);
  const ask = (...args) => {
    try {
      return git(...args);
    } catch {
      return null;
    }
  };
  git("config", "core.logAllRefUpdates", "true");
  const mergedTree = (pull) => ask("merge-tree", "--write-tree", github.tip(pull.base), github.headOf(pull));

  const github = {
    nameWithOwner: "acme/app",
    url: `https://${host}/acme/app`,
    permission: "WRITE",
    archived: false,
    drafts: true,
    /** What the repository allows, the person's default first, and what a rule on the branch then forbids. */
    methods: ["MERGE", "SQUASH", "REBASE"],
    forbiddenMethods: [],
    mergeQueue: false,
    /** Branches must be up to date with their base. */
    strict: false,
    /** gh's account, who else may write, and what is left of the hour's calls. */
    login: "person",
    writers: [],
    allowance: { remaining: 5000, reset: 0 },
    /** What the GraphQL calls so far would have cost. */
    points: 0,
    /** `{ id, pull, author, body }`. A review also has `state`, and `comments` with `path`, `line`, `body` and `resolved`. */
    comments: [],
    reviews: [],
    /** The jobs of the trunk's head, and what running a workflow again does. */
    trunkChecks: [],
    onRerun: () => undefined,
    /** Names that branch protection requires, and names that a ruleset does. */
    requiredChecks: [],
    rulesetChecks: [],
    /**
     * On every head, or a function of the head. A job is `{ name, status, conclusion, id, workflow, event, app, steps, annotations, step, log }`, and passed
     * unless it says otherwise. A commit status is `{ context, state }`.
     */
    checks: [],
    /** Workflow runs that have no job: `{ workflow, status, conclusion }`. */
    emptyRuns: [],
    /** Fields of GraphQL's PullRequest, to answer in place of the true ones. */
    overrides: {},
    /** `{ number, title, body, branch, base, draft, state, fork, mergeCommit }`; `state` is OPEN, CLOSED or MERGED. */
    pulls: [],
    /** Issues and pull requests share one count. */
    lastNumber: 0,

    git,
    tip: (branch) => ask("rev-parse", "--verify", "--quiet", `refs/heads/${branch}`),
    /** `{ name, dir }` of the person's own fork, once `addFork` has made it. */
    fork: null,
    headOf(pull) {
      if (pull.frozenHead || !pull.fork) return pull.frozenHead ?? github.tip(pull.branch);
      git("fetch", "--quiet", github.fork.dir, `+${pull.branch}:refs/pull/${pull.number}/head`);
      return git("rev-parse", `refs/pull/${pull.number}/head`);
    },

    /** Gives its URL. */
    addFork(name) {
      github.fork = { name, dir: `${factory.root}/fork.git` };
      git("clone", "--quiet", "--bare", ".", github.fork.dir);
      factory.git(["config", "--global", `url.${github.fork.dir}.insteadOf`, `https://${host}/${name}.git`]);
      return `https://${host}/${name}.git`;
    },
    pull: (number) => github.pulls.find((pull) => pull.number === Number(number)),
    checksAt: (head) => (typeof github.checks === "function" ? github.checks(head) : github.checks),
    isBehind: (pull) => github.strict && ask("merge-base", "--is-ancestor", pull.base, github.headOf(pull)) === null,
    hasConflict: (pull) => mergedTree(pull) === null,

    /** How often `git push` has moved a branch since the stand-in opened. */
    pushesTo: (branch) =>
      git("reflog", "show", "--format=%gs", `refs/heads/${branch}`)
        .split("\n")
        .filter((entry) => entry === "push").length,

    /** Somebody else's commit on a branch. */
    commit(branch, files) {
      const dir = `${factory.root}/elsewhere`;
      git("worktree", "add", "--quiet", "--detach", dir, branch);
      const commit = factory.commit(files, dir, "Change files elsewhere");
      git("worktree", "remove", dir);
      git("update-ref", "-m", "elsewhere", `refs/heads/${branch}`, commit);
      return commit;
    },

    /** `fork` is the full name of the repository that the branch is in, when that is another one. */
    openPull({ title, body = "", branch, base, draft = false, fork = null }) {
      const rival = github.pulls.some((pull) => pull.state === "OPEN" && pull.branch === branch && pull.fork === fork);
      if (rival) reject(`A pull request already exists for acme:${branch}.`);
      if (draft && !github.drafts) reject("Draft pull requests are not supported in this repository.");
      if (!github.tip(base)) reject("base is invalid");
      if (!fork && (!github.tip(branch) || git("rev-list", "--count", `${base}..${branch}`) === "0"))
        reject(`No commits between ${base} and ${branch}`);
      const pull = { title, branch, draft, fork, state: "OPEN", mergeCommit: null };
      github.editPull(pull, { body, base });
      github.pulls.push(
        Object.assign(pull, {
          number: ++github.lastNumber,
          frozenHead: fork && fork !== github.fork?.name ? github.tip(base) : null,
        }),
      );
      return pull;
    },

    editPull(pull, { state, ...fields }) {
      if (fields.body?.length > 65_536) reject("Body is too long (maximum is 65536 characters)");
      if (fields.base && pull.state !== "OPEN") reject("Cannot change the base branch of a closed pull request.");
      if (state === "OPEN" && (pull.state === "MERGED" || pull.cannotReopen)) reject("state cannot be changed.");
      if (state) Object.assign(pull, { state, frozenHead: state === "OPEN" ? null : github.headOf(pull) });
      return Object.assign(pull, fields);
    },

    addReview(
      pull,
      { author = github.login, state = "COMMENTED", body = "", comments = [], commit = github.headOf(pull) },
    ) {
      for (const { path, line } of comments) {
        const hunks = git("diff", `${pull.base}...${commit}`, "--", path).matchAll(/^@@ \S+ \+(\d+),?(\d*)/gm);
        if (![...hunks].some(([, first, length]) => line >= +first && line < +first + +(length || 1)))
          reject("Line could not be resolved");
      }
      const review = { id: github.reviews.length + 1, pull: pull.number, author, state, body, comments, commit };
      github.reviews.push(review);
      return review;
    },

    /** A rebase is played as a squash: new commits with the same tree. */
    merge(pull, method = "MERGE", expectedHead = github.headOf(pull)) {
      const [base, head, tree] = [github.tip(pull.base), github.headOf(pull), mergedTree(pull)];
      if (expectedHead !== head) reject("Head branch was modified. Review and try the merge again.");
      if (pull.state !== "OPEN" || pull.draft || !tree) reject("Pull Request is not mergeable");
      if (!github.methods.includes(method) || github.forbiddenMethods.includes(method))
        reject(`${METHOD_NAMES[method]} are not allowed on this repository.`);
      const parents = method === "MERGE" ? ["-p", base, "-p", head] : ["-p", base];
      const mergeCommit = git("commit-tree", tree, ...parents, "-m", `${pull.title} (#${pull.number})`);
      git("update-ref", "-m", "merge", `refs/heads/${pull.base}`, mergeCommit, base);
      return Object.assign(pull, { state: "MERGED", frozenHead: head, mergeCommit, method });
    },
  };
  return github;
}
