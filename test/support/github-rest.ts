/** The REST routes of the stand-in for GitHub. A new one is a row of ROUTES. */

import { Rejection } from "./github-repository.ts";

function pullJson(github, pull) {
  return {
    number: pull.number,
    html_url: `${github.url}/pull/${pull.number}`,
    title: pull.title,
    body: pull.body || null,
    draft: pull.draft,
    state: pull.state === "OPEN" ? "open" : "closed",
    merged_at: pull.state === "MERGED" ? "2026-01-01T00:00:00Z" : null,
    head: { ref: pull.branch, sha: github.headOf(pull), repo: { full_name: pull.fork ?? github.nameWithOwner } },
    base: { ref: pull.base },
  };
}

/** `path` follows `/repos/OWNER/NAME/`, and its groups are passed on. `fields` are all that a request may carry. */
function route(name, method, path, fields, handle) {
  return {
    name,
    method,
    path: new RegExp(`^/repos/[^/]+/[^/]+/${path}$`),
    answer(github, { query, body }, ...groups) {
      const given = { ...query, ...body };
      const unknown = Object.keys(given).find((field) => !fields.includes(field));
      if (unknown) throw new Error(`${name} takes no ${unknown}.`);
      try {
        return { status: method === "POST" ? 201 : 200, body: handle(github, given, ...groups) };
      } catch (error) {
        if (!(error instanceof Rejection)) throw error;
        const errors = [{ code: "custom", message: error.message }];
        return { status: 422, body: { message: "Validation Failed", errors } };
      }
    },
  };
}

const postJson = ({ id, body, author }) => ({ id, body, user: { login: author } });
const postsOf = (posts, number) => posts.filter(({ pull }) => pull === Number(number)).map(postJson);

/** A job's id is its place in the list, unless it has one. The trunk's count from 9001. */
function jobOf(github, id) {
  const lists = [...github.pulls.map((pull) => [github.checksAt(github.headOf(pull)), 1]), [github.trunkChecks, 9001]];
  return lists.flatMap(([jobs, first]) => jobs.filter((job, index) => (job.id ?? first + index) === Number(id)))[0];
}

export const ROUTES = [
  route("listComments", "GET", "issues/(\\d+)/comments", ["per_page"], ({ comments }, _given, number) =>
    postsOf(comments, number),
  ),
  route("createComment", "POST", "issues/(\\d+)/comments", ["body"], ({ comments, login }, { body }, number) => {
    comments.push({ id: comments.length + 1, pull: Number(number), author: login, body });
    return postJson(comments.at(-1));
  }),
  route("updateComment", "PATCH", "issues/comments/(\\d+)", ["body"], ({ comments }, { body }, id) =>
    postJson(Object.assign(comments[id - 1], { body })),
  ),
  route("listReviews", "GET", "pulls/(\\d+)/reviews", ["per_page"], ({ reviews }, _given, number) =>
    postsOf(reviews, number),
  ),
  route(
    "createReview",
    "POST",
    "pulls/(\\d+)/reviews",
    ["commit_id", "event", "body", "comments"],
    (github, given, number) => {
      if (given.event !== "COMMENT") throw new Rejection("Can not approve your own pull request");
      return postJson(github.addReview(github.pull(number), { ...given, commit: given.commit_id }));
    },
  ),
  route("permission", "GET", "collaborators/([^/]+)/permission", [], ({ login, writers }, _given, who) => ({
    permission: who === login || writers.includes(who) ? "write" : "read",
  })),

  route("trunkRuns", "GET", "commits/[^/]+/check-runs", ["per_page"], ({ trunkChecks }) => ({
    check_runs: trunkChecks.map(({ name, conclusion = "SUCCESS" }, index) => ({
      id: 9001 + index,
      name,
      conclusion: conclusion.toLowerCase(),
      app: { slug: "github-actions" },
    })),
  })),
  route("trunkStatus", "GET", "commits/[^/]+/status", ["per_page"], () => ({ statuses: [] })),
  route("job", "GET", "actions/jobs/(\\d+)", [], (github, _given, id) => ({
    steps: [
      { name: "Set up job", conclusion: "success" },
      { name: jobOf(github, id)?.step ?? "Run", conclusion: "failure" },
    ],
  })),
  route("jobLog", "GET", "actions/jobs/(\\d+)/logs", [], (github, _given, id) => jobOf(github, id)?.log ?? ""),
  route("rerun", "POST", "actions/runs/(\\d+)/rerun-failed-jobs", [], (github) => (github.onRerun(), {})),

  route("getIssue", "GET", "issues/(\\d+)", [], (github, _given, number) => ({
    state: "open",
    html_url: `${github.url}/issues/${number}`,
    ...github.issues[number],
  })),
  route("listIssues", "GET", "issues", ["per_page"], (github) => Object.values(github.issues)),
  route("createIssue", "POST", "issues", ["title", "body"], (github, fields) => {
    const number = (github.lastNumber += 1);
    const html_url = `${github.url}/issues/${number}`;
    return (github.issues[number] = { ...fields, number, html_url, user: { login: github.login } });
  }),
  route("updateIssue", "PATCH", "issues/(\\d+)", ["body"], ({ issues }, { body }, number) =>
    Object.assign(issues[number], { body }),
  ),
  route("listPulls", "GET", "pulls", ["head", "state", "per_page"], (github, { head, state = "open" }) =>
    github.pulls
      .filter(({ fork, branch }) => !head || head === `${(fork ?? github.nameWithOwner).split("/")[0]}:${branch}`)
      .map((pull) => pullJson(github, pull))
      .filter((pull) => state === "all" || pull.state === state)
      .toReversed(),
  ),

  route(
    "createPull",
    "POST",
    "pulls",
    ["title", "head", "head_repo", "base", "body", "draft"],
    (github, { head, head_repo: fork, ...fields }) =>
      pullJson(github, github.openPull({ branch: head.split(":").at(-1), fork, ...fields })),
  ),

  route("updatePull", "PATCH", "pulls/(\\d+)", ["title", "body", "base", "state"], (github, fields, number) =>
    pullJson(github, github.editPull(github.pull(number), { ...fields, state: fields.state?.toUpperCase() })),
  ),

  route("branchRules", "GET", "rules/branches/.+", ["per_page"], ({ rulesetChecks }) => [
    { type: "deletion" },
    ...rulesetChecks.map((context) => ({
      type: "required_status_checks",
      parameters: { required_status_checks: [{ context }] },
    })),
  ]),
];
