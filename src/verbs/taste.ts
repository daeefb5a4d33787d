import { join } from "node:path";
import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { blocks } from "../core/markdown.ts";
import { refuse } from "../core/refusal.ts";
import { tasteOf } from "../core/knowledge/taste.ts";
import { trunkRef } from "../core/trunk.ts";
import { readChannel } from "../store/channels.ts";
import { readText } from "../system/files.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, repoField } from "./verb.ts";

const TASTE_FILE = ".wayari/taste.md";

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
      ? await git.fileAt(trunkRef(readChannel(home, sitter.channel).trunk), TASTE_FILE)
      : readText(join(git.dir, TASTE_FILE));
    const files = [
      { text: readText(home.path("taste.md")) ?? "", from: "you", path: home.path("taste.md") },
      { text: shared ?? "", from: "the repository", path: TASTE_FILE },
    ] as const;
    for (const { text, path } of files)
      if (text.includes("\0")) refuse("bad-taste", `${path} must be saved as UTF-8.`, "wayari taste");
    const found = tasteOf(files, paths.flatMap((list) => list.split(",")).map(pathOf));
    const markdown = blocks(
      "## Never",
      found.never
        .map(({ id, text, from }) => `- ${id}: ${text}${from === "Wayari" ? "" : ` (from ${from})`}`)
        .join("\n"),
      ...found.guidance.map(({ title, text, from }) => `## ${title} (from ${from})\n\n${text}`),
    );
    return { ...ok("taste", markdown, found), markdown };
  },
});
