/** Wayari's comments and issues on a hosted forge. It shares its person's account, so a marker tells its words from theirs. */

import { clipped } from "../core/text.ts";
import { marked, MARKER_START } from "./body.ts";
import type { Talk } from "./forge.ts";
import { nullOn, type Rest } from "./rest.ts";

export interface Post {
  id: number;
  body: string | null;
  user: { login: string } | null;
}

interface Issue extends Post {
  number: number;
  html_url: string;
}

const LONGEST_COMMENT = 6000;
const HAPPENED = "what-happened";

/** Null for an app's token, which has no account to ask about. */
export async function ownLogin(api: Rest): Promise<string | null> {
  const self = await api.rest<{ login: string }>("GET", "user").catch((error: unknown) => {
    if (String(error).includes("not accessible by integration")) return null;
    throw error;
  });
  return self?.login ?? null;
}

/** Anyone can paste a marker, so the account must be this one too. */
export async function ownPost<Found extends Post>(api: Rest, path: string, key: string): Promise<Found | undefined> {
  const candidates = (await api.list<Found>(path)).filter(({ body }) => body?.startsWith(marked(key, "").trim()));
  if (candidates.length === 0) return undefined;
  const self = await ownLogin(api);
  return candidates.find(({ user }) => (self ? user?.login === self : user?.login.endsWith("[bot]")));
}

/** What somebody else said in a comment, or nothing when it is blank or Wayari's. */
export const othersWords = (body: string): string =>
  body.trim() && !body.startsWith(MARKER_START) ? clipped(body, LONGEST_COMMENT) : "";

const botName = (login: string): string => login.toLowerCase().replace(/\[bot\]$/, "");

export const isListed = (bots: readonly string[], login: string): boolean =>
  bots.some((bot) => botName(bot) === botName(login));

export interface PostPaths {
  /** Of the repository that pull requests go to. */
  target(): Promise<string>;
  /** Of the one that the person pushes to, so that a hunt in a fork opens no issue on its parent. */
  own(): Promise<string>;
}

/** `gone` is the status for issues that are switched off, or one that was deleted. */
export function ownPosts(api: Rest, paths: PostPaths, gone: number): Pick<Talk, "keepComment" | "keepIssue"> {
  return {
    async keepComment({ number }, text) {
      const issues = `${await paths.target()}/issues`;
      const body = marked(HAPPENED, text);
      const own = await ownPost(api, `${issues}/${number}/comments`, HAPPENED);
      if (!own) await api.rest("POST", `${issues}/${number}/comments`, { body });
      else if (own.body !== body) await api.rest("PATCH", `${issues}/comments/${own.id}`, { body });
    },

    async keepIssue(key, known, { title, body: text }) {
      const issues = `${await paths.own()}/issues`;
      const body = marked(`thread ${key}`, text);
      const found = known ?? (await ownPost<Issue>(api, issues, `thread ${key}`).catch(nullOn(gone)));
      const sent = found
        ? api.rest<Issue>("PATCH", `${issues}/${found.number}`, { body })
        : api.rest<Issue>("POST", issues, { title, body });
      const issue = await sent.catch(nullOn(gone));
      return issue && { number: issue.number, url: issue.html_url };
    },
  };
}
