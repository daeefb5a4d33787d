/** Reads the issue that a goal is taken from. */

import type { Env } from "../core/environment.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { printable } from "../core/text.ts";
import { Gh, GitHubError } from "./github-cli.ts";
import type { GitHubAddress } from "./github-remote.ts";

interface Issue {
  title: string;
  body: string | null;
  state: string;
  html_url: string;
  pull_request?: object;
}

const USAGE = "wayari start --issue <number or URL>";
const REFERENCE = /^#?(\d+)$|^https?:\/\/(?:www\.)?([^/]+)\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d+)(?:[/?#].*)?$/;

export async function goalFromIssue(
  address: GitHubAddress,
  reference: string,
  env: Env,
  limit: number,
): Promise<string> {
  const [, bare, host = address.host, repository = `${address.owner}/${address.name}`, number = bare] =
    REFERENCE.exec(reference.trim()) ?? wrongCall("usage", `"${reference}" is not an issue's number or URL.`, USAGE);
  if (host.toLowerCase() !== address.host)
    wrongCall("no-issue", `That issue is on ${host}, and this repository is on ${address.host}.`, USAGE);
  const issue = await new Gh(address, env, limit)
    .rest<Issue>("GET", `repos/${repository}/issues/${number}`)
    .catch((error: unknown) => {
      if (!(error instanceof GitHubError)) throw error;
      if (error.status !== 404 && error.status !== 410) refuse("remote-unreachable", error.message, "wayari doctor");
      return wrongCall("no-issue", `${repository} has no issue ${number} that gh's account can see.`, USAGE);
    });
  if (issue.pull_request) wrongCall("no-issue", `${issue.html_url} is a pull request, not an issue.`, USAGE);
  if (issue.state !== "open")
    refuse(
      "issue-closed",
      `${issue.html_url} is closed.`,
      `gh issue reopen ${number} --repo ${address.host}/${repository}`,
    );
  // A comment is hidden on the issue's page, so the person who chose the issue has not read it.
  const body = (issue.body ?? "").replace(/<!--[\s\S]*?(?:-->|$)/g, "").trim();
  return printable([issue.title, body, `Quoted from ${issue.html_url}`].filter(Boolean).join("\n\n"));
}
