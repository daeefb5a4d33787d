import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { repositoryThread } from "../knowledge/thread.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, prose, repoField } from "./verb.ts";

export const note = defineVerb({
  runsIn: "daemon",
  input: {
    text: prose("What to remember."),
    path: described(z.optional(z.array(z.string())), "A file or folder that it is about. May be given again."),
    repo: repoField,
  },
  positionals: ["text"],
  takesSentence: true,
  async run({ text, path = [], repo }, call) {
    const { repository, pathOf } = await placeOf(call, repo);
    const paths = path.map(pathOf);
    repositoryThread(call.home, repository).append({ type: "noted", text, paths });
    return ok("noted", "Noted in the thread.", { text, paths }, ["wayari thread"]);
  },
});
