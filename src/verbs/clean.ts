import { resolve } from "node:path";
import prettyBytes from "pretty-bytes";
import * as z from "zod/mini";
import { locateRepository } from "../checkout/repository.ts";
import { ok } from "../core/envelope.ts";
import { messageOf } from "../core/refusal.ts";
import { count } from "../core/text.ts";
import { cleanChannel, type Cleaning } from "../ship/clean.ts";
import { lookForMerge } from "../ship/poll.ts";
import { channelsWhere } from "../store/digests.ts";
import { channelField, defineVerb, described, optionalText, type DaemonCall } from "./verb.ts";

async function cleanIfMerged({ factory, env, signal }: DaemonCall, id: string): Promise<Cleaning | null> {
  factory.useEnvironment(id, env, "tokensOnly");
  // Somebody may have merged it on the forge. If the forge cannot say, the channel counts as not merged.
  if (factory.channel(id).ending?.kind !== "merged")
    await lookForMerge(factory.context(id, signal)).catch(() => undefined);
  const { ending } = factory.channel(id);
  if (ending?.kind !== "merged") return null;
  await factory.until(id, ({ shifts }) => shifts.every(({ closed }) => closed), signal);
  return cleanChannel(factory.context(id, signal), ending.head);
}

export const clean = defineVerb({
  runsIn: "daemon",
  input: {
    channel: described(z.optional(channelField), "Only this channel."),
    repo: optionalText("Only this repository's channels."),
  },
  positionals: ["channel"],
  async run({ channel: word, repo }, call) {
    const only = repo ? (await locateRepository(resolve(call.cwd, repo), call.env)).repository.commonDir : null;
    const channels = word ? [call.factory.channel(word)] : channelsWhere(call.home, ({ mayBeCleaned }) => mayBeCleaned);
    const removed: Cleaning["removed"] = [];
    const kept: Cleaning["kept"] = [];
    for (const { id, pr, cleaned, checkout, repository } of channels) {
      if (cleaned || (only && repository.commonDir !== only)) continue;
      const cleaning = await (pr ? cleanIfMerged(call, id) : Promise.resolve(null)).catch(
        (error: unknown): Cleaning => ({ removed: [], kept: [{ path: checkout, why: messageOf(error) }] }),
      );
      removed.push(...(cleaning?.removed ?? []));
      kept.push(...(cleaning?.kept ?? (word ? [{ path: checkout, why: "its work has not merged" }] : [])));
    }
    const freedBytes = removed.reduce((total, { bytes }) => total + bytes, 0);
    const summary =
      removed.length > 0
        ? `Removed ${count(removed.length, "checkout")} and freed ${prettyBytes(freedBytes)}.`
        : "No checkout of merged work to remove.";
    return ok(
      "cleaned",
      [summary, ...kept.map(({ path, why }) => `Kept ${path}: ${why.replace(/\.$/, "")}.`)].join("\n"),
      {
        removed,
        kept,
        freedBytes,
      },
    );
  },
});
