/** A pull request's conversation on GitHub. */

import type { Comment } from "../core/ship/follow-ups.ts";
import { marked } from "./body.ts";
import type { Talk } from "./forge.ts";
import type { Gh } from "./github-cli.ts";
import { isListed, othersWords, ownPost, ownPosts, type PostPaths } from "./own-posts.ts";
import { hasStatus } from "./rest.ts";

interface Words {
  id: string;
  state: string;
  body: string;
  author: { __typename: string; login: string } | null;
}

interface Conversation {
  reviews: { nodes: (Words & { authorCanPushToRepository: boolean })[] };
  reviewThreads: { nodes: { isResolved: boolean; path: string; line: number | null; comments: { nodes: Words[] } }[] };
}

const WORDS = "id state body author { __typename login }";
const REVIEWS = `query WayariReviews($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 100) { nodes { ${WORDS} authorCanPushToRepository } }
    reviewThreads(last: 100) { nodes { isResolved path line comments(last: 20) { nodes { ${WORDS} } } } }
  } }
}`;

export function gitHubTalk(gh: Gh, paths: PostPaths): Talk {
  async function mayWrite(login: string, { reviews }: Conversation): Promise<boolean> {
    const path = `${await paths.target()}/collaborators/${encodeURIComponent(login)}/permission`;
    try {
      return /^(?:admin|write)$/.test((await gh.rest<{ permission: string }>("GET", path)).permission);
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      // Only those who may push can ask, which a fork's owner may not. Each inline comment belongs to a review.
      return reviews.nodes.some((review) => review.author?.login === login && review.authorCanPushToRepository);
    }
  }

  return {
    ...ownPosts(gh, paths, 410),

    async postReview({ number }, { key, head, summary, inline, whole }) {
      const path = `${await paths.target()}/pulls/${number}/reviews`;
      if (await ownPost(gh, path, `review ${key}`)) return;
      const send = (text: string, comments: object[]): Promise<unknown> =>
        gh.rest("POST", path, { commit_id: head, event: "COMMENT", body: marked(`review ${key}`, text), comments });
      const comments = inline.map(({ text, ...place }) => ({ ...place, side: "RIGHT", body: marked("finding", text) }));
      await send(summary, comments).catch((error: unknown) => {
        // One line that GitHub cannot place fails the whole review, and it does not say which.
        if (!hasStatus(error, 422)) throw error;
        return send(whole, []);
      });
    },

    async readReviews({ number }, trustedBots) {
      const conversation = (await gh.query<{ pullRequest: Conversation }>(REVIEWS, { number })).pullRequest;
      const { reviews, reviewThreads } = conversation;
      const said = [
        ...reviews.nodes
          .filter(({ state }) => state === "CHANGES_REQUESTED" || state === "COMMENTED")
          .map((words) => ({ ...words, path: null, line: null })),
        ...reviewThreads.nodes
          .filter(({ isResolved }) => !isResolved)
          .flatMap(({ path, line, comments }) => comments.nodes.map((words) => ({ ...words, path, line }))),
        // The account's own unsent drafts are listed too.
      ].filter(({ state, body }) => state !== "PENDING" && othersWords(body));
      const writers = new Map<string, boolean>();
      const comments: Comment[] = [];
      for (const { id, author, path, line, body } of said) {
        const login = author?.login ?? "ghost";
        const isBot = author?.__typename === "Bot";
        if (author && !isBot && !writers.has(login)) writers.set(login, await mayWrite(login, conversation));
        const trusted = isBot ? isListed(trustedBots, login) : writers.get(login) === true;
        comments.push({ id, author: login, trusted, path, line, text: othersWords(body) });
      }
      return comments;
    },
  };
}
