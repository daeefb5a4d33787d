/** What a person's approval of an act lets through, beyond the agent's own leave to do it. */

import type { Channel } from "./channel.ts";
import type { ChannelEvent } from "./events.ts";

/** Narrow on purpose: "merge main into my branch" must never be taken for the merge of a channel. */
const MERGE =
  /^(?:wayari |gh pr )?merge(?: it| this| #?\d+|(?: th(?:is|e)| my| our)? (?:channel|pr|pull request|changes?|work|branch))?(?: (?:in)?to (?:the )?(.+?))?\.?$/i;

export function isMerge(act: string, { trunk }: Channel): boolean {
  const match = MERGE.exec(act.trim());
  return match !== null && [undefined, trunk.branch, "trunk", "default branch"].includes(match[1]);
}

export const isPush = (act: string): boolean => /\bpush\b|\bdelete\b.*\bbranch\b/i.test(act);

/** The press that an approved merge stands for, once the work that it covered has shipped. */
export function approvedMerge({ step, readyHead, requests, members }: Channel): ChannelEvent | null {
  if (step !== "ready" || !readyHead) return null;
  const request = requests.find(
    ({ answer, merges }) =>
      answer === "approved" &&
      merges &&
      members.every(({ doneHead }) => doneHead === null || merges.includes(doneHead)),
  );
  return request
    ? { type: "merge-ordered", order: { head: readyHead, onLocalGate: false }, request: request.id }
    : null;
}
