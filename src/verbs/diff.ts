import { baseOf, lastShiftOf } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { ok } from "../core/envelope.ts";
import { channelBranch, memberBranch, recordPath, TASKS_FOLDER } from "../core/names.ts";
import { PLAIN_DIFF } from "../core/ship/patch.ts";
import { trunkRef } from "../core/trunk.ts";
import { requireRepository } from "../store/channel-context.ts";
import { readChannel } from "../store/channels.ts";
import { excluding, Git } from "../system/git.ts";
import { channelField, defineVerb, flag } from "./verb.ts";

export const diff = defineVerb({
  runsIn: "caller",
  input: { channel: channelField, stat: flag("Only the files, with how much each changed.") },
  positionals: ["channel"],
  async run({ channel: word, stat }, { home, env }) {
    const channel = requireBranch(readChannel(home, word));
    requireRepository(channel);
    const { id, ending, head } = channel;
    const git = new Git(channel.repository.root, env);
    const between = (from: string, to: string, unmerged: string[] = []): Promise<string> =>
      git.output([
        "diff",
        ...PLAIN_DIFF,
        ...(stat ? ["--stat"] : []),
        `${from}...${to}`,
        "--",
        ...excluding([recordPath(id), ...unmerged]),
      ]);
    const tip = (await git.findCommit(`refs/heads/${channelBranch(id)}`)) ?? head;
    // Once merged, the trunk may contain the channel, and comparing with it would show nothing.
    const patch = await between(
      ending?.kind === "merged" ? baseOf(channel, ending.head) : trunkRef(channel.trunk),
      tip,
    );
    const working = channel.members.filter(({ name, due }) => due && !ending && lastShiftOf(channel, name));
    const members = await Promise.all(
      working.map(async ({ name }) => ({
        name,
        patch: await between(tip, `refs/heads/${memberBranch(id, name)}`, [TASKS_FOLDER]),
      })),
    );
    const isEmpty = !patch && members.every((member) => !member.patch);
    return ok("diff", isEmpty ? `${id} has no committed change yet.` : `The change in ${id}.`, {
      head: tip,
      patch,
      members,
    });
  },
  render({ message, data: { patch, members } }) {
    const pending = members
      .filter((member) => member.patch)
      .map((member) => `# Committed by ${member.name}, and not handed in yet\n${member.patch}`);
    return [patch, ...pending].join("").replace(/\n$/, "") || message;
  },
});
