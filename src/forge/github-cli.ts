/** Calls gh for one repository. What only the person can mend is a refusal; an outage is a plain error, to be retried. */

import { withoutNames, type Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { attempt, complaint, type Ran } from "../system/process.ts";
import { requireProgram } from "../system/programs.ts";
import type { GitHubAddress } from "./github-remote.ts";
import { noteRateLimit, requireUnlimited, retryTime } from "./rate-limits.ts";
import { ForgeError, type Rest } from "./rest.ts";

const ALTERS_GH = /^(?:CLICOLOR_FORCE|GH_FORCE_TTY|GH_DEBUG|DEBUG|GH_REPO)$/;
const QUIET = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "0", GH_PAGER: "", NO_COLOR: "1" };

/** Of GitHub's two allowances: GraphQL's and REST's. */
export interface Spend {
  points: number;
  calls: number;
}

const PAGE_SIZE = 100;

/** What `--include` puts before the body. */
const HEADERS = /^HTTP\/[^]*?\n\r\n/;
/** The limit on making things too fast comes as a 422, and never says "rate limit". */
const LIMITED = /rate limit|abuse detection|submitted too quickly/i;

interface Reply extends Ran {
  retryAfter: string | undefined;
}

export class Gh implements Rest {
  readonly spent: Spend = { points: 0, calls: 0 };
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

  /**
   * The `repository` of a query that takes `$owner` and `$name`. Unless `partial`, any error fails it whole.
   * One that may cost more than a point asks for `rateLimit { cost }`.
   */
  async query<Repository>(query: string, variables: object = {}, partial?: "partial"): Promise<Repository> {
    const { owner, name } = this.address;
    const input = JSON.stringify({ query, variables: { owner, name, ...variables } });
    const ran = await this.attempt([...this.api("POST", "graphql"), "--input", "-"], input);
    const isUsable = ran.code === 0 || (partial && /"repository": ?\{/.test(ran.stdout));
    const { data } = JSON.parse(isUsable ? ran.stdout : await this.fail(ran)) as {
      data?: { repository?: Repository; rateLimit?: { cost: number } | null };
    };
    this.spent.points += (data?.rateLimit?.cost ?? 1) - 1;
    if (!data?.repository) throw new ForgeError(`GitHub's answer about ${this.repository} was empty.`, null);
    return data.repository;
  }

  async rest<Answer>(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<Answer> {
    const args = [...this.api(method, path), ...(body ? ["--input", "-"] : [])];
    return JSON.parse((await this.run(args, body && JSON.stringify(body))) || "null") as Answer;
  }

  /** Every page of a list. `items` is where they are in a page, in jq's words. */
  async list<Item>(path: string, items = ".[]"): Promise<Item[]> {
    const lines = await this.run([...this.api("GET", `${path}?per_page=${PAGE_SIZE}`), "--paginate", "--jq", items]);
    const found = lines.split("\n").flatMap((line) => (line ? (JSON.parse(line) as Item) : []));
    this.spent.calls += Math.floor(found.length / PAGE_SIZE);
    return found;
  }

  /** Newer versions of gh print colour codes only with a flag that older ones reject. */
  async text(path: string): Promise<string> {
    const ran = await this.attempt(this.api("GET", path));
    if (ran.code === 0) return ran.stdout;
    const flag = "--allow-escape-sequences";
    return ran.stderr.includes(flag) ? this.run([...this.api("GET", path), flag]) : this.fail(ran);
  }

  async pr(verb: "ready" | "merge", number: number, ...flags: string[]): Promise<void> {
    await this.run(["pr", verb, String(number), "--repo", this.repository, ...flags]);
  }

  /** Refuses a gh that cannot pin a merge to a commit. It reaches no server. */
  async requireRecent(): Promise<void> {
    await this.run(["pr", "merge", "--match-head-commit", "HEAD", "--help"]);
  }

  private async run(args: string[], input?: string): Promise<string> {
    const ran = await this.attempt(args, input);
    return ran.code === 0 ? ran.stdout : this.fail(ran);
  }

  private api(method: string, path: string): string[] {
    return ["api", "--hostname", this.address.host, "--method", method, path];
  }

  private async attempt(args: string[], input?: string): Promise<Reply> {
    requireProgram("gh", this.env);
    requireUnlimited(this.address.host);
    this.spent[args.includes("graphql") ? "points" : "calls"] += 1;
    const include = args[0] === "api" && !args.includes("--paginate") ? ["--include"] : [];
    const ran = await attempt("gh", [...args, ...include], { env: this.env, cwd: "/", input, limit: this.limit });
    const headers = HEADERS.exec(ran.stdout)?.[0] ?? "";
    return { ...ran, stdout: ran.stdout.slice(headers.length), retryAfter: /^retry-after: *(.+)/im.exec(headers)?.[1] };
  }

  /** Asking when a limit resets is free. */
  private async noteLimit(): Promise<void> {
    const asking = this.attempt(this.api("GET", "rate_limit"));
    noteRateLimit(this.address.host, Number.NaN);
    const { code, stdout } = await asking;
    type Limits = { resources?: Record<string, { remaining: number; reset: number } | undefined> };
    const { core, graphql } = (code === 0 && (JSON.parse(stdout) as Limits).resources) || {};
    const resets = [core, graphql].flatMap((limit) => (limit?.remaining === 0 ? limit.reset * 1000 : []));
    if (resets.length > 0) noteRateLimit(this.address.host, Math.max(...resets));
  }

  private async fail(ran: Reply): Promise<never> {
    const { host } = this.address;
    const login = `gh auth login --hostname ${host}`;
    const status = Number(/\bHTTP (\d{3})\b|status code: (\d{3})\b/.exec(ran.stderr)?.slice(1).join("")) || null;
    // The cause of a 422 is often in the body alone.
    const said = headline(`${complaint(ran).replace(/^gh: /, "")} ${status === 422 ? ran.stdout : ""}`, 500);
    if (status === 429 || LIMITED.test(status === 422 ? said : ran.stderr)) {
      if (ran.retryAfter) noteRateLimit(host, retryTime(ran.retryAfter));
      else await this.noteLimit();
      requireUnlimited(this.address.host);
    }
    const lacking = /^unknown flag: (\S+)/m.exec(ran.stderr)?.[1];
    if (lacking)
      refuse(
        "old-gh",
        `This gh is too old to have ${lacking}. https://cli.github.com has a newer one.`,
        "gh --version",
      );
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
    const unseen = /Could not resolve to a Repository with the name '(.+?)'/.exec(said)?.[1];
    if (unseen) refuse("no-push-access", `${host}/${unseen} does not exist, or gh's account cannot see it.`, login);
    if (/Resource not accessible|SAML enforcement|required scopes/.test(said))
      refuse("gh-forbidden", `gh's token may not do this in ${this.repository}: ${said}`, login);
    throw new ForgeError(`The call to ${host} failed: ${said}`, status);
  }
}
