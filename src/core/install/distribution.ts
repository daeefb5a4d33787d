/** What a distributor's build names. A build from source names nothing, so it has nobody to talk to. */

import * as z from "zod/mini";

/** A licence key and an install's id cross these, so plain HTTP is for this machine alone. */
const address = z
  .string()
  .check(
    z.refine(
      (text) => URL.canParse(text) && /^(?:https:\/\/|http:\/\/127\.0\.0\.1[:/])/.test(text),
      "must be an https:// address",
    ),
  );

export const distributionSchema = z.partial(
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
