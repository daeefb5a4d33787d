/** Keeps commits that hold a secret on this machine. */

import type { Workshop } from "../checkout/workshop.ts";
import { approvedFingerprints } from "../core/channel.ts";
import { heldForApproval } from "../core/holds.ts";
import type { KnownSecret } from "../core/secrets.ts";
import { listed, unique } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { fingerprint } from "../system/fingerprint.ts";

/** The arguments that select the commits which have not left this machine. */
export function unpushed({ channel }: ChannelContext, { trunk }: Workshop, heads: readonly string[]): string[] {
  return ["--ignore-missing", ...heads, "--not", trunk.commit, ...Object.values(channel.pushed), "--"];
}

/** The secrets that unpushed commits add, in a file or a message. A later commit that removes one does not unsay it. */
export async function secretsInCommits(
  context: ChannelContext,
  workshop: Workshop,
  heads: readonly string[],
): Promise<(KnownSecret & { place: string })[]> {
  const options = [
    "--format=%x01%B%x02",
    "--patch",
    "--cc",
    "--text",
    "--unified=0",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
  ];
  const log = await context.git.output(["log", ...options, ...unpushed(context, workshop, heads)]);
  const added = new Map<string, string[]>();
  let lines: string[] = [];
  const enter = (place: string): string[] => added.get(place) ?? added.set(place, []).get(place) ?? [];
  let inMessage = false;
  for (const line of log.split("\n")) {
    if (line.startsWith("\u0001")) [inMessage, lines] = [true, enter("a commit message")];
    if (inMessage) lines.push(line);
    else if (line.startsWith("+++ b/")) lines = enter(line.slice("+++ b/".length).trimEnd());
    else if (/^ *\+/.test(line)) lines.push(line.replace(/^[ +]*?\++/, ""), line.startsWith("++") ? line : "");
    if (line.endsWith("\u0002")) inMessage = false;
  }
  const texts = [...added].map(([place, text]) => ({ place, text: text.filter(Boolean).join("\n") }));
  const approved = approvedFingerprints(context.channel);
  return (await workshop.redactor.secretsIn(texts.map(({ text }) => text).join("\n")))
    .filter(({ value }) => !approved.includes(fingerprint(value)))
    .map((secret) => ({
      ...secret,
      place: texts.find(({ text }) => text.includes(secret.value))?.place ?? "a commit",
    }));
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
  signal.throwIfAborted();
  const where = listed(unique(secrets.map(({ label, place }) => `${label} in ${place}`)));
  record(
    heldForApproval(
      channel,
      `push what looks like ${where}`,
      secrets.map(({ value }) => fingerprint(value)),
      {
        reason: "secret",
        message: `A commit holds what looks like a secret: ${where}. It was not pushed. Resuming rebuilds the commits without it; approving calls it a false alarm.`,
        next: [`wayari resume ${channel.id}`],
      },
    ),
  );
  return true;
}
