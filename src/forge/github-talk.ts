/** A pull request's conversation on GitHub. Wayari shares its person's account, so a marker tells its words from theirs. */

import type { Comment } from "../core/ship/follow-ups.ts";
import { clipped } from "../core/text.ts";
import type { Talk } from "./forge.ts";
import { marked, MARKER_START } from "./github-body.ts";
import { hasStatus, type Gh } from "./github-cli.ts";

interface Post {
  id: number;
  body: string | null;
  user: { login: string } | null;
}

interface Issue extends Post {
  number: number;
  html_url: string;
}

interface Words {
  id: string;
  state: string;
  body: string;
  author: { __typename: string; login: string } | null;
}

interface Conversation {
  reviews: { nodes: Words[] };
  reviewThreads: { nodes: { isResolved: boolean; path: string; line: number | null; comments: { nodes: Words[] } }[] };
}

const WORDS = "nodes { id state body author { __typename login } }";
const REVIEWS = `query WayariReviews($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 100) { ${WORDS} }
    reviewThreads(last: 100) { nodes { isResolved path line comments(last: 20) { ${WORDS} } } }
  } }
}`;

const LONGEST_COMMENT = 6000;
const HAPPENED = "what-happened";

const botName = (login: string): string => login.toLowerCase().replace(/\[bot\]$/, "");

export function gitHubTalk(gh: Gh, repositoryPath: () => Promise<string>): Talk {
  /** Anyone can paste a marker, so the account must be this one too. An app's token has none to ask about. */
  async function ownPost<Found extends Post>(path: string, key: string): Promise<Found | undefined> {
    const candidates = (await gh.list<Found>(path)).filter(({ body }) => body?.startsWith(marked(key, "").trim()));
    if (candidates.length === 0) return undefined;
    const self = await gh.rest<{ login: string }>("GET", "user").catch((error: unknown) => {
      if (String(error).includes("not accessible by integration")) return null;
      throw error;
    });
    return candidates.find(({ user }) => (self ? user?.login === self.login : user?.login.endsWith("[bot]")));
  }

  async function mayWrite(login: string): Promise<boolean> {
    const path = `${await repositoryPath()}/collaborators/${encodeURIComponent(login)}/permission`;
    const answer = await gh.rest<{ permission: string }>("GET", path).catch((error: unknown) => {
      if (hasStatus(error, 404)) return null;
      throw error;
    });
    return answer?.permission === "admin" || answer?.permission === "write";
  }

  return {
    async postReview({ number }, { key, head, summary, inline, whole }) {
      const path = `${await repositoryPath()}/pulls/${number}/reviews`;
      if (await ownPost(path, `review ${key}`)) return;
      const send = (text: string, comments: object[]): Promise<unknown> =>
        gh.rest("POST", path, { commit_id: head, event: "COMMENT", body: marked(`review ${key}`, text), comments });
      const comments = inline.map(({ text, ...place }) => ({ ...place, side: "RIGHT", body: marked("finding", text) }));
      await send(summary, comments).catch((error: unknown) => {
        // One line that GitHub cannot place fails the whole review, and it does not say which.
        if (!hasStatus(error, 422)) throw error;
        return send(whole, []);
      });
    },

    async keepComment({ number }, text) {
      const issues = `${await repositoryPath()}/issues`;
      const body = marked(HAPPENED, text);
      const own = await ownPost(`${issues}/${number}/comments`, HAPPENED);
      if (!own) await gh.rest("POST", `${issues}/${number}/comments`, { body });
      else if (own.body !== body) await gh.rest("PATCH", `${issues}/comments/${own.id}`, { body });
    },

    async keepIssue(key, known, { title, body: text }) {
      const issues = `${await repositoryPath()}/issues`;
      const body = marked(`thread ${key}`, text);
      const number = known?.number ?? (await ownPost<Issue>(issues, `thread ${key}`))?.number;
      const sent = number
        ? gh.rest<Issue>("PATCH", `${issues}/${number}`, { body })
        : gh.rest<Issue>("POST", issues, { title, body });
      // 410: issues are switched off, or this one was deleted.
      const issue = await sent.catch((error: unknown) => {
        if (hasStatus(error, 410)) return null;
        throw error;
      });
      return issue && { number: issue.number, url: issue.html_url };
    },

    async readReviews({ number }, trustedBots) {
      const { reviews, reviewThreads } = (await gh.query<{ pullRequest: Conversation }>(REVIEWS, { number }))
        .pullRequest;
      const said = [
        ...reviews.nodes
          .filter(({ state }) => state === "CHANGES_REQUESTED" || state === "COMMENTED")
          .map((words) => ({ ...words, path: null, line: null })),
        ...reviewThreads.nodes
          .filter(({ isResolved }) => !isResolved)
          .flatMap(({ path, line, comments }) => comments.nodes.map((words) => ({ ...words, path, line }))),
        // The account's own unsent drafts are listed too.
      ].filter(({ state, body }) => state !== "PENDING" && body.trim() && !body.startsWith(MARKER_START));
      const writers = new Map<string, boolean>();
      const comments: Comment[] = [];
      for (const { id, author, path, line, body } of said) {
        const login = author?.login ?? "ghost";
        const isBot = author?.__typename === "Bot";
        if (author && !isBot && !writers.has(login)) writers.set(login, await mayWrite(login));
        const trusted = isBot
          ? trustedBots.some((bot) => botName(bot) === botName(login))
          : writers.get(login) === true;
        const text = clipped(body, LONGEST_COMMENT);
        comments.push({ id, author: login, trusted, path, line, text });
      }
      return comments;
    },
  };
}
