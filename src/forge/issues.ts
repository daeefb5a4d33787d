/** Reads the issue that a goal is taken from. */

import { refuse, wrongCall } from "../core/refusal.ts";
import { printable } from "../core/text.ts";
import type { HostedAddress } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { Gitea } from "./gitea-api.ts";
import { Gh } from "./github-cli.ts";
import { ForgeError, type Rest } from "./rest.ts";

interface Issue {
  title: string;
  body: string | null;
  state: string;
  html_url: string;
  pull_request?: object | null;
}

const USAGE = "wayari start --issue <number or URL>";
const REFERENCE =
  /^#?(\d+)$|^https?:\/\/(?:www\.)?([^/]+)\/(?:[\w.-]+\/)*?([\w.-]+\/[\w.-]+)\/(?:issues|pulls?)\/(\d+)(?:[/?#].*)?$/;

export async function goalFromIssue(
  git: Git,
  address: HostedAddress,
  reference: string,
  limit: number,
): Promise<string> {
  const [, bare, host = address.host, repository = `${address.owner}/${address.name}`, number = bare] =
    REFERENCE.exec(reference.trim()) ?? wrongCall("usage", `"${reference}" is not an issue's number or URL.`, USAGE);
  if (host.toLowerCase() !== address.host)
    wrongCall("no-issue", `That issue is on ${host}, and this repository is on ${address.host}.`, USAGE);
  const api: Rest = address.kind === "github" ? new Gh(address, git.env, limit) : new Gitea(address, git, limit);
  const issue = await api.rest<Issue>("GET", `repos/${repository}/issues/${number}`).catch((error: unknown) => {
    if (!(error instanceof ForgeError)) throw error;
    if (error.status !== 404 && error.status !== 410) refuse("remote-unreachable", error.message, "wayari doctor");
    return wrongCall("no-issue", `${repository} has no issue ${number} that your account can see.`, USAGE);
  });
  if (issue.pull_request) wrongCall("no-issue", `${issue.html_url} is a pull request, not an issue.`, USAGE);
  if (issue.state !== "open")
    refuse(
      "issue-closed",
      `${issue.html_url} is closed.`,
      address.kind === "github" ? `gh issue reopen ${number} --repo ${address.host}/${repository}` : USAGE,
    );
  // A comment is hidden on the issue's page, so the person who chose the issue has not read it.
  const body = (issue.body ?? "").replace(/<!--[\s\S]*?(?:-->|$)/g, "").trim();
  return printable([issue.title, body, `Quoted from ${issue.html_url}`].filter(Boolean).join("\n\n"));
}
