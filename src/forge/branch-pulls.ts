/** Finds, mends or makes a branch's one pull request on a hosted forge. */

import type { PullRequest } from "../core/channel/channel.ts";
import { withOwnPart } from "./body.ts";
import type { Proposal } from "./forge.ts";
import { hasStatus, type Rest } from "./rest.ts";

/** The fields that GitHub and Gitea spell alike. */
export interface Pull {
  number: number;
  html_url: string;
  draft: boolean;
  state: "open" | "closed";
  merged_at: string | null;
  body: string | null;
  base: { ref: string };
}

export interface BranchPulls {
  api: Rest;
  /** Of the repository's pull requests. */
  path: string;
  trunkBranch: string;
  /** Newest first. Anyone can give their own fork's branch the same name, so those are left out. */
  list(): Promise<Pull[]>;
  /** A draft, where the repository has them. */
  create(body: string): Promise<Pull>;
}

/** The title is left alone, as the goal never changes and a person may have improved on it. */
async function update({ api, path }: BranchPulls, proposal: Proposal, pull: Pull): Promise<Pull> {
  const own = `${path}/${pull.number}`;
  // A closed one takes no new base, so it is reopened first.
  if (pull.state === "closed") await api.rest("PATCH", own, { state: "open" });
  const body = withOwnPart(pull.body ?? "", proposal.body);
  const { base } = proposal;
  const changes = { ...(body !== pull.body && { body }), ...(pull.base.ref !== base && { base }) };
  return Object.keys(changes).length > 0 ? api.rest<Pull>("PATCH", own, changes) : pull;
}

async function create(pulls: BranchPulls, proposal: Proposal): Promise<Pull> {
  try {
    return await pulls.create(withOwnPart("", proposal.body));
  } catch (error) {
    // The write may have gone through unanswered, or an earlier one may have landed since the last look.
    const made = (await pulls.list()).find(({ state }) => state === "open");
    if (!made) throw error;
    return update(pulls, proposal, made);
  }
}

async function settle(pulls: BranchPulls, proposal: Proposal): Promise<Pull> {
  const all = await pulls.list();
  const open = all.filter(({ state }) => state === "open");
  const choices = open.length > 0 ? open : all;
  const found = choices.find(({ number }) => number === proposal.known?.number) ?? choices[0];
  if (!found) return create(pulls, proposal);
  // One that was merged into a blocker's branch has not reached the trunk.
  if (found.merged_at) return found.base.ref === pulls.trunkBranch ? found : create(pulls, proposal);
  return update(pulls, proposal, found).catch((error: unknown) => {
    // One whose branch was deleted or rewritten cannot be reopened.
    if (found.state === "closed" && hasStatus(error, 409, 412, 422)) return create(pulls, proposal);
    throw error;
  });
}

export async function proposeOn(pulls: BranchPulls, proposal: Proposal): Promise<PullRequest> {
  const { number, html_url: url, draft } = await settle(pulls, proposal);
  return { number, url, draft };
}
