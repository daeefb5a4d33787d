/** Pictures of a commit's screens. They are kept in the data directory, for the Critic and the behaviour diff both. */

import { mkdirSync } from "node:fs";
import type { Workshop } from "../checkout/workshop.ts";
import { CONFIG_FILE } from "../core/names.ts";
import type { Apps, Picture, Screen } from "../core/screens.ts";
import { lookInJob } from "../screens/job.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { declarationsOf } from "../store/declarations.ts";
import { readJson } from "../system/files.ts";
import type { Git } from "../system/git.ts";
import { writeJson } from "../system/write.ts";
import { inBuiltCheckout } from "./built-checkout.ts";

export interface KeptPicture extends Picture {
  /** The page shows a secret, or a path that names the person. */
  isPrivate: boolean;
}

export async function appsAt(git: Git, commit: string): Promise<Apps> {
  const [manifest, config] = await Promise.all([git.fileAt(commit, "package.json"), git.fileAt(commit, CONFIG_FILE)]);
  return declarationsOf(manifest, config, "").config.screens ?? {};
}

/** Takes those that are not kept yet or, `afresh`, all of them, in a built checkout that is then thrown away. */
export async function picturesAt(
  context: ChannelContext,
  workshop: Workshop,
  commit: string,
  { apps, screens, afresh = false }: { apps: Apps; screens: readonly Screen[]; afresh?: boolean },
): Promise<KeptPicture[]> {
  const { home, channel, settings, self, signal } = context;
  const folder = home.channel(channel.id, "screens", commit);
  const index = `${folder}.json`;
  const kept = (): Record<string, KeptPicture> => readJson(index) ?? {};
  const known = afresh ? {} : kept();
  const missing = screens.filter(({ key }) => !known[key]);
  if (missing.length > 0) {
    await inBuiltCheckout(context, workshop, commit, async ({ dir, env }) => {
      mkdirSync(folder, { recursive: true });
      const options = { cwd: dir, env, limit: settings.timers.check, signal };
      const pictures = kept();
      for (const { text, ...picture } of await lookInJob(self, { apps, screens: missing, folder }, options))
        pictures[picture.key] = { ...picture, isPrivate: (await workshop.redactor.mask(text)) !== text };
      writeJson(index, pictures);
    });
  }
  const all = kept();
  return screens.flatMap(({ key }) => all[key] ?? []);
}
