/** Pictures the declared screens at a commit, for the behaviour diff. Pictures stay in the data directory. */

import { cpSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Workshop } from "../checkout/workshop.ts";
import type { Envelope } from "../core/envelope.ts";
import { CHECK_VARIABLE } from "../core/environment.ts";
import type { Capture, Surface } from "../core/ship/inspection.ts";
import { CONFIG_FILE } from "../core/names.ts";
import { unique } from "../core/text.ts";
import { inBuiltCheckout } from "../review/built-checkout.ts";
import type { Picture } from "../screens/capture.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { declarationsOf } from "../store/declarations.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { attempt, complaint } from "../system/process.ts";

/** Each screen's picture, by key: its path in the data directory, and a fingerprint of it. */
export type Pictures = Record<string, { path: string; print: string }>;

export async function picturesAt(context: ChannelContext, workshop: Workshop, commit: string): Promise<Pictures> {
  const {
    git,
    home,
    channel,
    settings,
    self: [node = "", ...entry],
  } = context;
  const { screens = {} } = declarationsOf(
    await git.fileAt(commit, "package.json"),
    await git.fileAt(commit, CONFIG_FILE),
    "",
  ).config;
  if (Object.keys(screens).length === 0) return {};
  return inBuiltCheckout(context, workshop, commit, async ({ dir, env: { [CHECK_VARIABLE]: _check, ...env } }) => {
    // In a process of its own, as it loads the repository's copy of playwright-core.
    const ran = await attempt(node, [...entry, "look", "--json"], {
      cwd: dir,
      env: { ...env, WAYARI_HOME: home.root },
      limit: settings.timers.check,
    });
    if (ran.code !== 0) throw new Error(ran.stdout ? (JSON.parse(ran.stdout) as Envelope).message : complaint(ran));
    const taken = (JSON.parse(ran.stdout) as Envelope<{ screens: Picture[] }>).data.screens;
    const folder = home.channel(channel.id, "screens", commit);
    for (const temporary of unique(taken.map(({ path }) => dirname(path)))) {
      cpSync(temporary, folder, { recursive: true });
      rmSync(temporary, { recursive: true });
    }
    return Object.fromEntries(
      taken.map(({ key, path }) => {
        const kept = join(folder, basename(path));
        // With its declaration, as a branch could point a screen at an old copy of the page.
        const { dir: appDir, serve, routes } = screens[key.slice(0, key.indexOf(":"))] ?? {};
        const route = routes?.[key.slice(key.indexOf(":") + 1, key.lastIndexOf("@"))];
        return [
          key,
          {
            path: relative(home.root, kept),
            print: fingerprint(readFileSync(kept), JSON.stringify([appDir, serve, route])),
          },
        ];
      }),
    );
  });
}

export const printsOf = (pictures: Pictures): Capture =>
  Object.fromEntries(Object.entries(pictures).map(([key, { print }]) => [key, [print]]));

/** The surface with the pictures of each screen that differs, in place of fingerprints that would tell a reader nothing. */
export function withPictures(surface: Surface, before: Pictures, after: Pictures): Surface {
  if (surface.state !== "changed") return surface;
  const keys = unique([...Object.keys(before), ...Object.keys(after)]).filter(
    (key) => before[key]?.print !== after[key]?.print,
  );
  const pictures = keys.map((key) => ({ key, before: before[key]?.path ?? null, after: after[key]?.path ?? null }));
  return { ...surface, pictures, details: surface.details.filter((line) => !/^[-+] /.test(line)) };
}
