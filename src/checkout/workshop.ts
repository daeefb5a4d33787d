/** What every effect on a channel needs from its repository: the trunk's word, its checkouts, and its redactor. */

import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { throwAwayCheckout } from "../core/channel/channel.ts";
import { secretsInEnvironment } from "../core/secrets.ts";
import { trunkOf, type ChannelContext } from "../store/channel-context.ts";
import { unlessMissing } from "../system/files.ts";
import { Redactor } from "../system/redaction.ts";
import { Checkouts } from "./checkouts.ts";
import { filesToCopy, secretsInCopies } from "./copied-files.ts";

export interface Workshop {
  trunk: Awaited<ReturnType<typeof trunkOf>>;
  checkouts: Checkouts;
  redactor: Redactor;
}

export async function workshopOf(context: ChannelContext): Promise<Workshop> {
  const { channel, home, git, env, settings, signal } = context;
  const { repository } = channel;
  const trunk = await trunkOf(context);
  const copies = await filesToCopy(git.at(repository.root), trunk.config);
  const homes = env.HOME ? [env.HOME, unlessMissing(() => realpathSync(env.HOME ?? ""), env.HOME)] : [];
  const roots = [
    repository.root,
    channel.checkout,
    throwAwayCheckout(channel),
    ...channel.shifts.flatMap(({ checkout }) => checkout ?? []),
    ...channel.members.map(({ worktree }) => worktree),
  ];
  const redactor = new Redactor({
    known: [...secretsInEnvironment(git.env), ...secretsInCopies(repository.root, copies)],
    paths: {
      [dirname(channel.checkout)]: "../wt",
      ...Object.fromEntries(homes.map((path) => [path, "~"])),
      ...Object.fromEntries(roots.map((path) => [path, "."])),
    },
    async isPublic(value) {
      // git takes each line as a pattern of its own, and the longest is the telling one.
      const [longest = ""] = value.split("\n").toSorted((a, b) => b.length - a.length);
      return (
        (await git.attempt(["grep", "--quiet", "--fixed-strings", "-f", "-", trunk.commit], { input: longest }))
          .code === 0
      );
    },
  });
  const checkouts = new Checkouts({
    home,
    repository,
    git,
    env,
    config: trunk.config,
    timers: settings.timers,
    signal,
  });
  return { trunk, checkouts, redactor };
}
