import { join } from "node:path";
import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { tasteMarkdown } from "../core/knowledge/taste.ts";
import { trunkRef } from "../core/trunk.ts";
import { readTaste, TASTE_FILE } from "../knowledge/taste.ts";
import { readChannel } from "../store/channels.ts";
import { readWritten } from "../store/written.ts";
import { fileThroughLinks } from "../system/git-links.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, repoField } from "./verb.ts";

export const taste = defineVerb({
  runsIn: "caller",
  input: {
    paths: described(z.optional(z.array(z.string())), "Only the Look sections for these files or folders."),
    repo: repoField,
  },
  positionals: ["paths"],
  async run({ paths = [], repo }, call) {
    const { home, sitter } = call;
    const { git, pathOf } = await placeOf(call, repo);
    // An agent is judged by the trunk's taste, never by what its own branch says.
    const shared = sitter
      ? await fileThroughLinks(git, trunkRef(readChannel(home, sitter.channel).trunk), TASTE_FILE)
      : readWritten(join(git.dir, TASTE_FILE));
    const found = readTaste(home, shared, paths.flatMap((list) => list.split(",")).map(pathOf));
    const markdown = tasteMarkdown(found);
    return { ...ok("taste", markdown, found), markdown };
  },
});
