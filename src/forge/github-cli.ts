/** Calls gh for one repository. What only the person can mend is a refusal; an outage is a plain error, to be retried. */

import { withoutNames, type Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { attempt, complaint, type Ran } from "../system/process.ts";
import { requireProgram } from "../system/programs.ts";
import type { GitHubAddress } from "./github-remote.ts";

const ALTERS_GH = /^(?:CLICOLOR_FORCE|GH_FORCE_TTY|GH_DEBUG|DEBUG|GH_REPO)$/;
const QUIET = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "0", GH_PAGER: "", NO_COLOR: "1" };

export class GitHubError extends Error {
  constructor(
    message: string,
    /** The HTTP status, when there was one. */
    readonly status: number | null,
  ) {
    super(message);
  }
}

export class Gh {
  private readonly env: Env;
  /** As `--repo` takes it. Left alone, gh would pick a remote named `upstream`. */
  readonly repository: string;

  constructor(
    private readonly address: GitHubAddress,
    env: Env,
    private readonly limit: number,
  ) {
    this.env = { ...withoutNames(env, ALTERS_GH), ...QUIET };
    this.repository = `${address.host}/${address.owner}/${address.name}`;
  }

  /** The `repository` of a query that takes `$owner` and `$name`. An answer with any error in it fails whole. */
  async query<Repository>(query: string, variables: object = {}): Promise<Repository> {
    const { owner, name } = this.address;
    const { data } = await this.rest<{ data?: { repository?: Repository } }>("POST", "graphql", {
      query,
      variables: { owner, name, ...variables },
    });
    if (!data?.repository) throw new GitHubError(`GitHub's answer about ${this.repository} was empty.`, null);
    return data.repository;
  }

  async rest<Answer>(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<Answer> {
    const args = ["api", "--hostname", this.address.host, "--method", method, path, ...(body ? ["--input", "-"] : [])];
    return JSON.parse(await this.run(args, body && JSON.stringify(body))) as Answer;
  }

  async pr(verb: "ready" | "merge", number: number, ...flags: string[]): Promise<void> {
    await this.run(["pr", verb, String(number), "--repo", this.repository, ...flags]);
  }

  private async run(args: string[], input?: string): Promise<string> {
    requireProgram("gh", this.env);
    const ran = await attempt("gh", args, { env: this.env, cwd: "/", input, limit: this.limit });
    return ran.code === 0 ? ran.stdout : this.fail(ran);
  }

  private fail(ran: Ran): never {
    const { host } = this.address;
    const login = `gh auth login --hostname ${host}`;
    const status = Number(/\bHTTP (\d{3})\b|status code: (\d{3})\b/.exec(ran.stderr)?.slice(1).join("")) || null;
    // The cause of a 422 is often in the body alone.
    const said = headline(`${complaint(ran).replace(/^gh: /, "")} ${status === 422 ? ran.stdout : ""}`, 500);
    if (ran.code === 4) refuse("gh-signed-out", `gh is not signed in to ${host}.`, login);
    if (status === 401) {
      const names = /^github\.com$|\.ghe\.com$/.test(host)
        ? ["GH_TOKEN", "GITHUB_TOKEN"]
        : ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
      const variable = names.find((name) => this.env[name]);
      refuse(
        "gh-signed-out",
        variable ? `${host} does not accept the token in ${variable}.` : `gh has no sign-in that ${host} accepts.`,
        variable ? `unset ${variable} && ${login}` : login,
      );
    }
    if (said.includes("Could not resolve to a Repository"))
      refuse("no-push-access", `${this.repository} does not exist, or gh's account cannot see it.`, login);
    if (/Resource not accessible|SAML enforcement|required scopes/.test(said))
      refuse("gh-forbidden", `gh's token may not do this in ${this.repository}: ${said}`, login);
    throw new GitHubError(`The call to ${host} failed: ${said}`, status);
  }
}
