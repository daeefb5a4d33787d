import { baseOf, lastShiftOf } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { ok } from "../core/envelope.ts";
import { channelBranch, memberBranch, recordPath, TASKS_FOLDER } from "../core/names.ts";
import { PLAIN_DIFF } from "../core/ship/patch.ts";
import { liveRoot, requireRepository, trunkTip } from "../store/channel-context.ts";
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
    const git = new Git(liveRoot(channel.repository), env);
    const between = (from: string, to: string, unmerged: string[] = []): Promise<string> =>
      git.output([
        "diff",
        ...PLAIN_DIFF,
        ...(stat ? ["--stat"] : []),
        `${from}...${to}`,
        "--",
        ...excluding([recordPath(id), ...unmerged]),
      ]);
    const [branch, base] = await Promise.all([
      git.findCommit(`refs/heads/${channelBranch(id)}`),
      // Once merged, the trunk may contain the channel, and comparing with it would show nothing.
      ending?.kind === "merged" ? baseOf(channel, ending.head) : trunkTip(git, channel.trunk),
    ]);
    const tip = branch ?? head;
    const patch = await between(base, tip);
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
