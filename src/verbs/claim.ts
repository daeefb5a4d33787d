import * as z from "zod/mini";
import { actionRequired, ok } from "../core/envelope.ts";
import { refuse } from "../core/refusal.ts";
import { listed, unique } from "../core/text.ts";
import { claimablePath, claimPaths, clashSentence } from "../shift/claims.ts";
import { defineVerb, described } from "./verb.ts";

export const claim = defineVerb({
  runsIn: "caller",
  input: {
    path: described(z.array(z.string()).check(z.minLength(1)), "The files that you are about to edit or create."),
  },
  positionals: ["path"],
  run({ path: spellings }, { home, sitter, cwd }) {
    if (!sitter) refuse("not-in-a-shift", "Only an agent in a shift can claim a file.");
    const paths = unique(spellings.map((spelling) => claimablePath(sitter.worktree, cwd, spelling)));
    const clashes = claimPaths(home, sitter, paths);
    if (clashes.length === 0) return ok("claimed", `Yours: ${listed(paths)}.`, { paths, clashes });
    const message = `Nothing claimed: ${clashSentence(clashes)}`;
    return actionRequired({ reason: "claimed-by-another", message, next: [] }, { paths, clashes });
  },
});
