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
    head: { ref: pull.branch, sha: github.headOf(pull), repo: { id: pull.fork ? 2 : 1 } },
    base: { ref: pull.base, repo: { id: 1 } },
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

export const ROUTES = [
  route("getIssue", "GET", "issues/(\\d+)", [], (github, _given, number) => ({
    state: "open",
    html_url: `${github.url}/issues/${number}`,
    ...github.issues[number],
  })),
  route("listPulls", "GET", "pulls", ["head", "state", "per_page"], (github, { head, state = "open" }) =>
    github.pulls
      .filter(({ fork, branch }) => !head || head === `${(fork ?? github.nameWithOwner).split("/")[0]}:${branch}`)
      .map((pull) => pullJson(github, pull))
      .filter((pull) => state === "all" || pull.state === state)
      .toReversed(),
  ),

  route("createPull", "POST", "pulls", ["title", "head", "base", "body", "draft"], (github, { head, ...fields }) =>
    pullJson(github, github.openPull({ branch: head, ...fields })),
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
