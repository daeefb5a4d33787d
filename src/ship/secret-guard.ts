/** Keeps commits that hold a secret on this machine. */

import type { Workshop } from "../checkout/workshop.ts";
import { approvedFingerprints } from "../core/channel/channel.ts";
import { heldForApproval } from "../core/channel/holds.ts";
import type { KnownSecret } from "../core/secrets.ts";
import { listed, unique } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { blobsAmong, secretsInBlobs } from "../system/secret-scan.ts";

/** The arguments that select the commits which have not left this machine. */
export function unpushed({ channel }: ChannelContext, { trunk }: Workshop, heads: readonly string[]): string[] {
  const onRemote = channel.trunk.remote ? [`--remotes=${channel.trunk.remote}`] : [];
  return ["--ignore-missing", ...heads, "--not", trunk.commit, ...Object.values(channel.pushed), ...onRemote, "--"];
}

/** The secrets that unpushed commits hold in a file, its name or a message. A later commit that removes one does not unsay it. */
export async function secretsInCommits(
  context: ChannelContext,
  workshop: Workshop,
  heads: readonly string[],
): Promise<(KnownSecret & { place: string })[]> {
  const { git, channel } = context;
  const { redactor } = workshop;
  const commits = unpushed(context, workshop, heads);
  const [objects, messages, names] = await Promise.all([
    git.lines(["rev-list", "--objects", ...commits]),
    git.output(["log", "--format=%B", ...commits]),
    git.output(["log", "--format=", "--name-only", "-z", "--cc", "--no-renames", "--diff-filter=A", ...commits]),
  ]);
  const named = objects.map((row) => row.split(" ")).map(([id = "", ...path]) => ({ id, path: path.join(" ") }));
  const inFiles = await secretsInBlobs(git, redactor, await blobsAmong(git, named));
  const approved = new Set(approvedFingerprints(channel));
  return [
    ...inFiles.map(({ path, ...secret }) => ({ ...secret, place: path })),
    ...(await redactor.secretsIn(messages)).map((secret) => ({ ...secret, place: "a commit message" })),
    ...(await redactor.secretsIn(names)).map((secret) => ({ ...secret, place: "a file's name" })),
  ].filter(({ value }) => !approved.has(fingerprint(value)));
}

/** Holds the channel, and says so, when any of these commits would take a secret off the machine. */
export async function holdOnSecrets(
  context: ChannelContext,
  workshop: Workshop,
  heads: readonly string[],
): Promise<boolean> {
  const { channel, record, signal } = context;
  const secrets = await secretsInCommits(context, workshop, heads);
  if (secrets.length === 0) return false;
  const where = await workshop.redactor.mask(listed(unique(secrets.map(({ label, place }) => `${label} in ${place}`))));
  signal.throwIfAborted();
  record(
    heldForApproval(channel, `push what looks like ${where}`, unique(secrets.map(({ value }) => fingerprint(value))), {
      reason: "secret",
      message: `A commit holds what looks like a secret: ${where}. It was not pushed. Resuming rebuilds the commits without it; approving calls it a false alarm.`,
      next: [`wayari resume ${channel.id}`],
    }),
  );
  return true;
}
