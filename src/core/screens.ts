/** A screen is one route of one app at one width. */

import * as z from "zod/mini";
import { blocks } from "./markdown.ts";
import { didYouMean } from "./nearest.ts";
import { isWithin } from "./paths.ts";
import { refuse, wrongCall } from "./refusal.ts";
import { listed, unique } from "./text.ts";

/** The default, and what the Critic looks at whatever an app declares. */
export const USUAL_WIDTHS = [1440, 390];

export const widthSchema = z.int().check(z.minimum(200), z.maximum(4000));

const name = z.string().check(z.regex(/^[\w.-]+$/));
const insideRepository = z
  .string()
  .check(z.regex(/^(?![/~])(?!(?:.*\/)?\.\.(?:\/|$))/, "must be a folder inside the repository"));

export const screensSchema = z.record(
  name,
  z.strictObject({
    dir: insideRepository,
    serve: z.optional(z.string()),
    routes: z.record(name, z.string().check(z.regex(/^\/(?![/\\])/, 'must be a path that starts with "/"'))),
    widths: z.optional(z.array(widthSchema).check(z.minLength(1))),
  }),
);

export type Apps = z.output<typeof screensSchema>;

export interface Screen {
  /** `<app>:<route>@<width>` */
  key: string;
  app: string;
  path: string;
  width: number;
}

export interface Picture {
  key: string;
  path: string;
  /** The Never rules that a program can check, where the rendered page breaks them. */
  breaks: { rule: string; text: string }[];
  /** What went wrong on the page, which its picture may not show. */
  faults?: string[] | undefined;
}

const EXAMPLE = '"screens": { "site": { "dir": "site", "routes": { "home": "/" } } }';

export const hasScreens = (apps: Apps): boolean =>
  Object.values(apps).some(({ routes }) => Object.keys(routes).length > 0);

export const withUsualWidths = (apps: Apps): Apps =>
  Object.fromEntries(
    Object.entries(apps).map(([app, declared]) => [
      app,
      { ...declared, widths: [...USUAL_WIDTHS, ...(declared.widths ?? [])] },
    ]),
  );

/** Whether a file is of a kind that draws, in the folder of a declared app. */
export const drawsScreen = (apps: Apps, path: string): boolean =>
  /\.(?:css|tsx|jsx|html|svg|mdx)$/i.test(path) &&
  Object.values(apps).some(({ dir }) => isWithin(path, dir.replace(/^(?:\.(?:\/+|$))+/, "").normalize("NFC")));

/** The screens that `wanted` names: an app, `app:route` or a whole key. With none, all of them. */
export function screensOf(apps: Apps, wanted?: string, onlyWidth?: number): Screen[] {
  if (!hasScreens(apps))
    refuse("no-screens", `This repository declares no screens. In wayari.json, add: ${EXAMPLE}`, "wayari look");
  const [, prefix = "", typedWidth] = /^(.*?)(?:@(\d{3,4}))?$/s.exec(wanted ?? "") ?? [];
  const chosenWidth = onlyWidth ?? (typedWidth ? Number(typedWidth) : undefined);
  const routes = Object.entries(apps).flatMap(([app, { routes: paths, widths = USUAL_WIDTHS }]) =>
    Object.entries(paths).map(([route, path]) => ({ app, label: `${app}:${route}`, path, widths })),
  );
  const chosen = routes.filter(({ app, label }) => !prefix || prefix === app || prefix === label);
  if (chosen.length === 0) {
    const labels = routes.map(({ label }) => label);
    wrongCall(
      "no-screen",
      `No screen is named "${wanted}".${didYouMean(prefix, labels) || ` There are ${listed(labels)}.`}`,
      "wayari look",
    );
  }
  return chosen.flatMap(({ app, label, path, widths }) =>
    unique(chosenWidth ? [chosenWidth] : widths).map((width) => ({ key: `${label}@${width}`, app, path, width })),
  );
}

/** A path for each picture, then each rule that a page breaks and each of its faults. */
export function picturesText(pictures: readonly Picture[]): string {
  const breaks = pictures.flatMap(({ key, breaks: found }) =>
    found.map(({ rule, text }) => `${key} breaks ${rule}: ${text}`),
  );
  const faults = pictures.flatMap(({ key, faults: found = [] }) => found.map((fault) => `${key} ${fault}`));
  return blocks(pictures.map(({ path }) => path).join("\n"), [...breaks, ...faults].join("\n"));
}
