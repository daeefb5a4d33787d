/** What a distributor's build names. A build from source names nothing, so it has nobody to talk to. */

import * as z from "zod/mini";
import { parseJsonFile } from "../json-file.ts";
import { validate } from "../validate.ts";

/** A licence key and an install's id cross these, so plain HTTP is for this machine alone. */
const address = z
  .string()
  .check(
    z.refine(
      (text) => URL.canParse(text) && /^https:|^http:\/\/127\.0\.0\.1(?::\d+)?$/.test(new URL(text).origin),
      "must be an https:// address",
    ),
  );

const distributionSchema = z.partial(
  z.strictObject({
    /** The tracker's page for a new issue. */
    issues: address,
    /** A PostHog host, and its project's public key. */
    counter: z.strictObject({ host: address, key: z.string().check(z.minLength(1)) }),
    licence: z.strictObject({
      /** Ed25519, in PEM. */
      publicKey: z.string(),
      renew: address,
      buy: address,
      trialDays: z.int().check(z.positive()),
    }),
    /** Answers `{ "version", "url" }`. */
    updates: address,
  }),
);

export type Distribution = z.output<typeof distributionSchema>;

/** @public For packaging/, which checks the file before it goes into a bundle. */
export function parseDistribution(text: string, source: string): Distribution {
  const next = "node packaging/bundle.mjs";
  const value = parseJsonFile(text, source, "bad-config", next);
  return validate(distributionSchema, value, source, "bad-config", next);
}
