/** What the factory adds to a task file from what it knows: standing orders, skills for red checks, and the slice. */

import type { Workshop } from "../checkout/workshop.ts";
import type { TaskKnowledge } from "../core/crew/briefing.ts";
import { failedGate } from "../core/channel/channel.ts";
import type { Envelope } from "../core/envelope.ts";
import { brief } from "../core/excerpt.ts";
import { WITHHELD_SHARE } from "../core/knowledge/slice-effect.ts";
import { failedChecks } from "../core/checks/verdict.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { attempt } from "../system/process.ts";
import type { Redactor } from "../system/redaction.ts";
import { lastCodeCommit, learningIn, sliceFor } from "./atlas-read.ts";
import { keptAtlas } from "./atlas-store.ts";
import { pathsChangedAt } from "./changed-paths.ts";
import { wiredSkills } from "./skills.ts";
import { readStanding } from "./standing.ts";

const SLICE_LIMIT_MS = 60_000;

/** About 3,000 files, which are ranked in less time than Node takes to start. */
const SMALL_ATLAS_BYTES = 400_000;

/** Null when it fails. */
async function slice(
  { channel, home, git, env, self: [node = "", ...entry] }: ChannelContext,
  worktree: string,
  redactor: Redactor,
  failure: string,
): Promise<string | null> {
  const words = [channel.goal, ...channel.words.slice(-3).map(({ text }) => text)]
    .join("\n")
    .replaceAll("\0", "")
    .slice(0, 4000);
  const checkout = git.at(worktree);
  // Every user of the machine can read a command line.
  const [commit, goal] = await Promise.all([lastCodeCommit(checkout), redactor.maskSecrets(words)]);
  const atlas = commit && keptAtlas(home, channel.repository, commit, SMALL_ATLAS_BYTES);
  if (atlas) {
    const pick = async (): Promise<string> =>
      sliceFor(atlas, checkout, { goal, failure, ...learningIn(home, channel.repository, atlas) });
    return pick().catch(() => null);
  }
  // In a process of its own, as parsing or ranking a large repository would stop every other channel's loop.
  const args = [...entry, "atlas", `--for=${goal}`, `--failure=${failure}`, "--json"];
  const { code, stdout } = await attempt(node, args, {
    cwd: worktree,
    env: { ...env, WAYARI_HOME: home.root },
    limit: SLICE_LIMIT_MS,
  });
  return code === 0 ? (JSON.parse(stdout) as Envelope<{ slice: string }>).data.slice : null;
}

export async function taskKnowledge(
  context: ChannelContext,
  worktree: string,
  { trunk, redactor }: Workshop,
): Promise<TaskKnowledge> {
  const { channel, git } = context;
  const gate = failedGate(channel);
  const failed = gate ? failedChecks(gate) : [];
  const changed = failed.length > 0 ? await pathsChangedAt(context, channel.head) : [];
  // Drawn before anything is known of the shift, and recorded, so that the two groups can be compared.
  const isWithheld = Math.random() < WITHHELD_SHARE;
  const [skills, text] = await Promise.all([
    failed.length > 0 ? wiredSkills(git, trunk.commit, "on-red-", changed) : [],
    isWithheld ? null : slice(context, worktree, redactor, brief(failed.map(({ output }) => output).join("\n"))),
  ]);
  return {
    standing: readStanding(channel.repository),
    redSkills: Object.fromEntries(skills.map(({ name, body }) => [name.slice("on-red-".length), body])),
    slice: text,
    draw: isWithheld ? "withheld" : text === null ? undefined : "given",
  };
}
