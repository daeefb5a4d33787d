/** A pull request that `merge --flatten` rewrote has one commit, which stands for the one that shipped. */

import type { Flattened } from "../core/ship/merge-rules.ts";
import type { Forge } from "./forge.ts";

/** The forge as if the shipped commit were still the pull request's head. Any other commit shows as itself. */
export function seenThrough(forge: Forge, { head, as }: Flattened): Forge {
  const there = (commit: string): string => (commit === head ? as : commit);
  const { ci } = forge;
  return {
    ...forge,
    ci: ci && { ...ci, explain: (failed, commit) => ci.explain(failed, there(commit)) },
    async view(pr, branch) {
      const view = await forge.view(pr, branch);
      if (view.head === as) return { ...view, head };
      // Just after the push, the forge may still speak of the commit before, and of its checks.
      return view.head === head ? { ...view, conflicts: "unknown" } : view;
    },
    merge: (pr, clearance) => forge.merge(pr, { ...clearance, head: there(clearance.head) }),
  };
}
