/** The screens of the behaviour diff: each at the base and at the head, and the pictures of those that differ. */

import { readFileSync } from "node:fs";
import { relative } from "node:path";
import type { Workshop } from "../checkout/workshop.ts";
import { hasScreens, screensOf } from "../core/screens.ts";
import type { Capture, Surface } from "../core/ship/inspection.ts";
import { unique } from "../core/text.ts";
import { appsAt, picturesAt, type KeptPicture } from "../review/pictures.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { sharePictures } from "./share-pictures.ts";

/** By key. */
export type Pictures = Record<string, KeptPicture & { print: string }>;

export async function declaredPictures(
  context: ChannelContext,
  workshop: Workshop,
  commit: string,
  afresh: boolean,
): Promise<Pictures> {
  const apps = await appsAt(context.git, commit);
  if (!hasScreens(apps)) return {};
  const screens = screensOf(apps);
  const taken = await picturesAt(context, workshop, commit, { apps, screens, afresh });
  return Object.fromEntries(
    taken.map((picture) => {
      const { app = "", path: route } = screens.find(({ key }) => key === picture.key) ?? {};
      // With its declaration, as a branch could point a screen at an old copy of the page.
      const declaration = JSON.stringify([apps[app]?.dir, apps[app]?.serve, route]);
      return [picture.key, { ...picture, print: fingerprint(readFileSync(picture.path), declaration) }];
    }),
  );
}

export const printsOf = (pictures: Pictures): Capture =>
  Object.fromEntries(Object.entries(pictures).map(([key, { print }]) => [key, [print]]));

/** The surface with the pictures of each screen that differs, in place of fingerprints that would tell a reader nothing. */
export async function withPictures(
  context: ChannelContext,
  workshop: Workshop,
  surface: Surface,
  before: Pictures,
  after: Pictures,
): Promise<Surface> {
  if (surface.state !== "changed") return surface;
  const keys = unique([...Object.keys(before), ...Object.keys(after)]).filter(
    (key) => before[key]?.print !== after[key]?.print,
  );
  const sidesOf = (key: string): KeptPicture[] => [before[key] ?? [], after[key] ?? []].flat();
  const withheld = keys.filter((key) => sidesOf(key).some(({ isPrivate }) => isPrivate));
  const shareable = keys.filter((key) => !withheld.includes(key)).flatMap(sidesOf);
  const addresses = await sharePictures(
    context,
    workshop,
    shareable.map(({ path }) => path),
  );
  const kept = (picture?: KeptPicture): string | null => (picture ? relative(context.home.root, picture.path) : null);
  const shared = (picture?: KeptPicture): string | null => addresses.get(picture?.path ?? "") ?? null;
  const pictures = keys.map((key) => ({
    key,
    before: kept(before[key]),
    after: kept(after[key]),
    ...(withheld.includes(key)
      ? { withheld: true as const }
      : addresses.size > 0 && { onForge: { before: shared(before[key]), after: shared(after[key]) } }),
  }));
  return { ...surface, pictures, details: surface.details.filter((line) => !/^[-+] /.test(line)) };
}
