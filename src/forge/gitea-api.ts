/** Calls a Gitea or Forgejo server. The token stays in this process: it is in no argument, file or message. */

import { messageOf, refuse } from "../core/refusal.ts";
import { headline, shellWord } from "../core/text.ts";
import type { Git } from "../system/git.ts";
import { tokenVariable, type GiteaAddress } from "./gitea-remote.ts";
import { noteRateLimit, requireUnlimited, retryTime } from "./rate-limits.ts";
import { ForgeError, type Rest } from "./rest.ts";

/** The most that a server gives at once, unless it is set to less. */
const PAGE_SIZE = 50;
const MOST_PAGES = 100;
const SCOPES = "write:repository, write:issue and read:user";

export class Gitea implements Rest {
  private authorization: Promise<string> | undefined;

  constructor(
    private readonly address: GiteaAddress,
    private readonly git: Git,
    private readonly limit: number,
  ) {}

  async rest<Answer>(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<Answer> {
    return this.parse((await this.call(method, path, body)).text) as Answer;
  }

  /** `items` is the field of a page that holds them, where a page is not itself the list. */
  async list<Item>(path: string, items?: string): Promise<Item[]> {
    const found = new Map<unknown, Item>();
    for (let page = 1; page <= MOST_PAGES; page += 1) {
      const query = `${path.includes("?") ? "&" : "?"}limit=${PAGE_SIZE}&page=${page}`;
      const { text, headers } = await this.call("GET", path + query);
      const answer = this.parse(text);
      const listed = ((items ? (answer as Record<string, unknown>)[items] : answer) ?? []) as (Item & {
        id: unknown;
      })[];
      const before = found.size;
      for (const item of listed) found.set(item.id, item);
      // Some lists come whole, whatever page is asked for.
      const isWhole = listed.length < PAGE_SIZE && headers.get("x-total-count") === String(found.size);
      if (isWhole || found.size === before) return [...found.values()];
    }
    throw new ForgeError(`${this.address.host} lists more than the ${MOST_PAGES} pages that Wayari reads.`, null);
  }

  async text(path: string): Promise<string> {
    return (await this.call("GET", path)).text;
  }

  /** The line that gives Wayari a token for this server. */
  get signInLine(): string {
    return `export GITEA_URL=${shellWord(this.address.url)} GITEA_TOKEN=<token>`;
  }

  private parse(text: string): unknown {
    try {
      return JSON.parse(text || "null");
    } catch {
      throw new ForgeError(`${this.address.url} does not answer as Gitea or Forgejo does.`, null);
    }
  }

  private refuseSignIn(reason: string, cause: string): never {
    const where = `${this.address.url}/user/settings/applications`;
    refuse(reason, `${cause} Make a token with ${SCOPES} at ${where}.`, this.signInLine);
  }

  /** The token in the environment, or else the sign-in that git's credential helper keeps for the server. */
  private async findAuthorization(): Promise<string> {
    const { git, address, limit } = this;
    const variable = tokenVariable(git.env, address.url);
    if (variable) {
      const token = git.env[variable]?.trim() ?? "";
      // fetch would quote a header that it cannot send.
      if (!/^[!-~]+$/.test(token)) this.refuseSignIn("gitea-signed-out", `${variable} holds more than a token.`);
      return `token ${token}`;
    }
    const kept = await git.ask(["credential", "fill"], {
      input: `url=${address.url}/${address.owner}/${address.name}.git\n\n`,
      env: { GIT_ASKPASS: "", GCM_INTERACTIVE: "never" },
      limit,
    });
    const [user, password] = ["username", "password"].map(
      (key) => new RegExp(`^${key}=(.*)$`, "m").exec(kept ?? "")?.[1],
    );
    if (!password)
      this.refuseSignIn("gitea-signed-out", `Neither the environment nor git has a token for ${address.host}.`);
    return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  }

  private async call(method: string, path: string, body?: object): Promise<{ text: string; headers: Headers }> {
    const { url, host } = this.address;
    requireUnlimited(host);
    const authorization = await (this.authorization ??= this.findAuthorization());
    const { ok, status, headers, text } = await fetch(`${url}/api/v1/${path}`, {
      method,
      headers: { authorization, "content-type": "application/json" },
      body: body ? JSON.stringify(body) : null,
      // A read follows a renamed repository. A write that was redirected would turn into a read.
      redirect: method === "GET" ? "follow" : "manual",
      signal: AbortSignal.timeout(this.limit),
    })
      .then(async (answer) => ({
        ok: answer.ok,
        status: answer.status,
        headers: answer.headers,
        text: await answer.text(),
      }))
      .catch((error: Error) => {
        throw new ForgeError(`The call to ${host} failed: ${messageOf(error.cause ?? error)}`, null);
      });
    if (ok) return { text, headers };

    if (status === 429) {
      noteRateLimit(host, retryTime(headers.get("retry-after")));
      requireUnlimited(host);
    }
    // The answer to a wrong token may repeat it, so it is never shown.
    if (status === 401) {
      const source = tokenVariable(this.git.env, url) ?? "git's credential helper";
      this.refuseSignIn("gitea-signed-out", `${host} does not accept the token in ${source}.`);
    }
    const said = headline(/"message":"((?:[^"\\]|\\.)*)"/.exec(text)?.[1] ?? "", 500);
    if (status === 403 && said.includes("required scope"))
      this.refuseSignIn("gitea-forbidden", `The token for ${host} may not do this: ${said}.`);
    throw new ForgeError(`The call to ${host} failed: ${said || "it gave no cause"} (HTTP ${status})`, status);
  }
}
