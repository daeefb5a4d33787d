/** A repository's config: one schema, under `wayari` in package.json or in wayari.json. */

import * as z from "zod/mini";
import { intactText } from "./intact-text.ts";
import { screensSchema } from "./screens.ts";
import { validate } from "./validate.ts";
import { didYouMean, nearest } from "./nearest.ts";
import { refuse } from "./refusal.ts";
import { CANONICAL_CHECKS } from "./checks/verdict.ts";

/** Text that is copied from a web page often has these, and a shell does not split words at them. */
const line = intactText.check(
  z.trim(),
  z.regex(/^[^\u00A0\u202F]*$/, "holds a no-break space; type it again as a plain one"),
);

/** One string stands for a list of one. */
const strings = z.pipe(
  z.transform((value: unknown) => (typeof value === "string" ? [value] : value)),
  z.array(line, "must be a string or a list of strings"),
);

const allowed = strings.check(
  z.refine(
    (entries) => entries.every((entry) => /^(?:\/|~\/|\.\.?\/|(?:\*\.)?\w[\w.-]*$)/.test(entry)),
    "each entry must be a host such as example.com, with no scheme or port, or a path that starts with /, ~/ or ./",
  ),
);

export const configSchema = z.partial(
  z.strictObject({
    $schema: z.string(),
    checks: z.record(z.string(), line),
    gates: strings,
    setup: strings,
    teardown: strings,
    copy: strings,
    env: z.record(
      z.string().check(z.regex(/^[A-Za-z_]\w*$/)),
      z.union([intactText, z.number(), z.boolean()], "must be a string, a number or a boolean"),
    ),
    serial: z.boolean(),
    reviewer: z.partial(z.strictObject({ agent: z.string(), model: z.string() })),
    review: z.partial(z.strictObject({ proof: z.string() })),
    github: z.partial(z.strictObject({ thread: z.boolean() })),
    trustedBots: strings,
    sandbox: z.union(
      [z.boolean(), z.partial(z.strictObject({ allow: allowed }))],
      'must be false, or { "allow": [hosts and paths] }',
    ),
    behaviour: z.partial(z.strictObject({ help: strings, json: strings, mcp: strings })),
    screens: screensSchema,
  }),
);

export type RepositoryConfig = z.output<typeof configSchema>;

export function parseConfig(value: unknown, source: string): RepositoryConfig {
  const config = validate(configSchema, value, source, "bad-config", "wayari init");
  for (const name of Object.keys(config.checks ?? {})) {
    const meant = nearest(name, CANONICAL_CHECKS, 1);
    if (meant && meant !== name) {
      refuse("bad-config", `${source} has a check named "${name}".${didYouMean(name, [meant])}`, "wayari init");
    }
  }
  return config;
}

/** What one version of a repository says about itself. */
export interface Declarations {
  config: RepositoryConfig;
  scripts: Record<string, string>;
}
