/** Looks for secrets in git's own objects, which are exactly what a push sends. */

import type { KnownSecret } from "../core/secrets.ts";
import type { Git } from "./git.ts";
import type { Redactor } from "./redaction.ts";

export interface Blob {
  id: string;
  bytes: number;
  path: string;
}

/** Blobs are read together up to this size. */
const BATCH_BYTES = 16_000_000;

/** The files among some objects. */
export async function blobsAmong(git: Git, objects: readonly { id: string; path: string }[]): Promise<Blob[]> {
  if (objects.length === 0) return [];
  const input = objects.map(({ id }) => `${id}\n`).join("");
  const rows = (await git.run(["cat-file", "--batch-check=%(objecttype) %(objectsize)"], { input })).split("\n");
  return objects.flatMap((object, index) => {
    const [type, bytes] = rows[index]?.split(" ") ?? [];
    return type === "blob" ? [{ ...object, bytes: Number(bytes) }] : [];
  });
}

/** Most batches hold nothing, so they are searched whole, and halved only to find out where a secret is. */
export async function secretsInBlobs(
  git: Git,
  redactor: Redactor,
  blobs: readonly Blob[],
): Promise<(KnownSecret & { path: string })[]> {
  const [first] = blobs;
  if (!first) return [];
  if (blobs.length === 1 || blobs.reduce((total, { bytes }) => total + bytes, 0) <= BATCH_BYTES) {
    const input = blobs.map(({ id }) => `${id}\n`).join("");
    const secrets = await redactor.secretsIn(await git.output(["cat-file", "--batch=%(objecttype)"], { input }));
    if (secrets.length === 0 || blobs.length === 1) return secrets.map((secret) => ({ ...secret, path: first.path }));
  }
  const half = blobs.length >> 1;
  return [
    ...(await secretsInBlobs(git, redactor, blobs.slice(0, half))),
    ...(await secretsInBlobs(git, redactor, blobs.slice(half))),
  ];
}
