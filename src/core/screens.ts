/** A screen is one route of one app at one width. */

import * as z from "zod/mini";
import { didYouMean } from "./nearest.ts";
import { wrongCall } from "./refusal.ts";
import { listed, unique } from "./text.ts";

const USUAL_WIDTHS = [1440, 390];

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

/** The screens that `wanted` names: an app, `app:route` or a whole key. With none, all of them. */
export function screensOf(apps: Apps, wanted: string | undefined, onlyWidth: number | undefined): Screen[] {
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
