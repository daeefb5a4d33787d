/** A pull request's conversation on Gitea. */

import type { Comment } from "../core/ship/follow-ups.ts";
import { marked } from "./body.ts";
import type { Talk } from "./forge.ts";
import type { Gitea } from "./gitea-api.ts";
import { isListed, othersWords, ownPost, ownPosts, type Post, type PostPaths } from "./own-posts.ts";
import { hasStatus } from "./rest.ts";

export interface Review extends Post {
  state: string;
  dismissed: boolean;
  /** It counts towards the branch's required approvals. */
  official: boolean;
  comments_count: number;
}

interface InlineComment extends Post {
  path: string;
  /** The line in the new file, or 0 for one that the change removed. */
  position: number;
  original_position: number;
  resolver: object | null;
}

type Said = Post & Pick<Comment, "path" | "line"> & { key: string };

const threadOf = ({ path, position, original_position: old }: InlineComment): string => `${path} ${position} ${old}`;

export function giteaTalk(api: Gitea, paths: PostPaths): Talk {
  async function mayWrite(login: string): Promise<boolean> {
    const path = await paths.target();
    try {
      const question = `${path}/collaborators/${encodeURIComponent(login)}/permission`;
      return /^(?:write|admin|owner)$/.test((await api.rest<{ permission: string }>("GET", question)).permission);
    } catch (error) {
      if (hasStatus(error, 404)) return false;
      if (!hasStatus(error, 403)) throw error;
      // Only an administrator may ask about another account. Anyone may ask who can be given work here.
      return (await api.list<{ login: string }>(`${path}/assignees`)).some((user) => user.login === login);
    }
  }

  async function everythingSaid(path: string): Promise<Said[]> {
    // The account's own unsent drafts are listed too.
    const reviews = (await api.list<Review>(path)).filter(({ state, dismissed }) => state !== "PENDING" && !dismissed);
    const inline: InlineComment[] = [];
    for (const { id, comments_count: count } of reviews)
      if (count > 0) inline.push(...(await api.rest<InlineComment[]>("GET", `${path}/${id}/comments`)));
    // Only a thread's first comment says that it is resolved.
    const resolved = new Set(inline.filter(({ resolver }) => resolver).map(threadOf));
    return [
      ...reviews
        .filter(({ state }) => state === "REQUEST_CHANGES" || state === "COMMENT")
        .map((review) => ({ ...review, key: `review-${review.id}`, path: null, line: null })),
      ...inline
        .filter((comment) => !resolved.has(threadOf(comment)))
        .map((comment) => ({ ...comment, key: `comment-${comment.id}`, line: comment.position || null })),
    ];
  }

  return {
    ...ownPosts(api, paths, 404),

    async postReview({ number }, { key, head, summary, inline }) {
      const path = `${await paths.target()}/pulls/${number}/reviews`;
      if (await ownPost(api, path, `review ${key}`)) return;
      const comments = inline.map(({ path: file, line, text }) => ({
        path: file,
        new_position: line,
        body: marked("finding", text),
      }));
      await api.rest("POST", path, {
        commit_id: head,
        event: "COMMENT",
        body: marked(`review ${key}`, summary),
        comments,
      });
    },

    async readReviews({ number }, trustedBots) {
      const said = await everythingSaid(`${await paths.target()}/pulls/${number}/reviews`);
      const trust = new Map<string, boolean>();
      const comments: Comment[] = [];
      for (const { key, user, path, line, body } of said) {
        const [author, text] = [user?.login ?? "ghost", othersWords(body ?? "")];
        if (!text) continue;
        // A bot is an ordinary account here, so `name[bot]`, which speaks of a GitHub app, matches nobody.
        const bots = trustedBots.filter((bot) => !bot.endsWith("[bot]"));
        if (user && !trust.has(author)) trust.set(author, isListed(bots, author) || (await mayWrite(author)));
        comments.push({ id: key, author, trusted: trust.get(author) === true, path, line, text });
      }
      return comments;
    },
  };
}
