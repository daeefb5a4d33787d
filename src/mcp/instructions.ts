import { locateRepository } from "../checkout/repository.ts";
import { blocks } from "../core/markdown.ts";
import { readStanding } from "../knowledge/standing.ts";
import type { Call } from "../verbs/verb.ts";

const GUIDANCE = `Wayari runs coding agents unattended, gates their work, and opens a pull request that only the person merges.
- Hand work over (wayari_start) when it is a whole goal that can run without the person, or when they ask for Wayari. A small edit, a question, or anything they want to steer is better done yourself.
- Call wayari_status first: the work may already have a channel, or wait on the person.
- Never invent a clock or a cap. Pass hours, minutes or limit only when the person gave one.
- Show a review as it is written. Do not summarise it.
- Set confirmed_by_person only when the person named that channel or proposal, and asked for the merge or the approval.
Wherever a tool takes them, channel is a channel's id or a unique prefix, and repo is a repository's path (the default is the current one). An answer's "next" lists commands: "wayari x" is the tool wayari_x, and one with no tool is for the person to run.`;

export async function instructionsFor({ cwd, env }: Call): Promise<string> {
  // A client may start anywhere, and a server must answer there too.
  const standing = await locateRepository(cwd, env)
    .then(({ repository }) => readStanding(repository))
    .catch(() => "");
  return blocks(GUIDANCE, standing && `The person's standing orders for this repository:\n${standing}`);
}
