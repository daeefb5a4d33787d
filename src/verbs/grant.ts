/** `grant` reads in its caller, so that the morning's page needs no daemon. What writes is handed to the daemon. */

import * as z from "zod/mini";
import type { Channel } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { grantStanding, isGranted, MOST_GRANT_HOURS } from "../core/ship/grants.ts";
import { wrongCall } from "../core/refusal.ts";
import { clockTime, indented, listed, unique } from "../core/text.ts";
import { listChannels } from "../store/channels.ts";
import { channelsWhere } from "../store/digests.ts";
import { liveChannel } from "./answers.ts";
import { channelField, defineVerb, described, flag, type CallerCall } from "./verb.ts";

const USAGE = "wayari grant merge <channel>... --hours <hours>";
const NO_DAEMON = "No daemon is running, so nothing merges until one does.";
const HOURS_HINT = `a grant lasts more than 0 hours and ${MOST_GRANT_HOURS} at most`;
/** A grant stays on the page this long after it ends, which covers a weekend. */
const SHOWN_FOR_MS = 72 * 3_600_000;

const input = {
  action: described(z.optional(z.enum(["merge", "revoke"])), "merge gives a grant, and revoke ends one."),
  channels: described(z.optional(z.array(channelField)), "The channels. A grant covers no other."),
  hours: described(
    z.optional(z.number().check(z.gt(0, HOURS_HINT), z.lte(MOST_GRANT_HOURS, HOURS_HINT))),
    `How long it lasts, up to ${MOST_GRANT_HOURS}.`,
  ),
  all: flag("Revoke every grant."),
};

async function page({ home, daemon }: CallerCall): Promise<Envelope> {
  const now = Date.now();
  const shown = channelsWhere(
    home,
    ({ grantedUntil, hasEnded }) => grantedUntil && (grantedUntil > now - SHOWN_FOR_MS || !hasEnded),
  );
  const grants = shown.map((channel) => ({
    channel: channel.id,
    until: channel.grant?.until,
    ...grantStanding(channel, now),
  }));
  const part = (title: string, state: string): string[] => {
    const entries = grants
      .filter((grant) => grant.state === state)
      .map(({ channel, message, unmet }) =>
        [`${channel}: ${message}`, ...unmet.map((one) => indented(`${one.condition}: ${one.message}`))].join("\n"),
      );
    return entries.length > 0 ? [`${title}\n${indented(entries.join("\n"))}`] : [];
  };
  const isIdle = grants.some(({ state }) => state === "covered") && (await daemon.pid()) === null;
  const parts = [
    ...(isIdle ? [NO_DAEMON] : []),
    ...part("Merged", "merged"),
    ...part("Waits for you", "waiting"),
    ...part("Still covered", "covered"),
    ...part("Ended", "ended"),
  ];
  const reads = grants.filter(({ state, unmet }) => state === "waiting" || (state === "covered" && unmet.length > 0));
  return ok("grants", parts.join("\n\n") || "No grants.", { grants }, [
    ...(isIdle ? ["wayari serve --detach"] : []),
    ...reads.slice(0, 5).map(({ channel }) => `wayari review ${channel}`),
    ...(grants.length === 0 ? [USAGE] : []),
  ]);
}

export const grant = defineVerb({
  runsIn: "daemon",
  whenStopped: "works",
  input,
  positionals: ["action", "channels"],
  async inCaller({ action, hours, all }, call, send) {
    if (!action && !hours && !all) return page(call);
    const answer = await send();
    if (answer.reason !== "granted" || (await call.daemon.pid())) return answer;
    return { ...answer, message: `${answer.message} ${NO_DAEMON}`, next: ["wayari serve --detach"] };
  },
  run({ action, channels: words = [], hours, all }, call) {
    const { factory, home, env } = call;
    const now = Date.now();
    const named = (find: (word: string) => Channel): string[] => unique(words.map((word) => find(word).id));
    if (action === "revoke") {
      if (Boolean(all) === words.length > 0 || hours !== undefined)
        wrongCall("usage", "Name the channels to revoke, or give --all.", "wayari grant revoke --all");
      const ids = all
        ? listChannels(home, "unsettled").channels.map(({ id }) => id)
        : named((word) => factory.channel(word));
      const revoked = ids.filter((id) => isGranted(factory.channel(id), now));
      for (const id of revoked) factory.record(id, { type: "grant-ended", why: "revoked" });
      const message = revoked.length > 0 ? `Revoked the grant on ${listed(revoked)}.` : "No grant was in force.";
      return ok("revoked", message, { channels: revoked }, ["wayari grant"]);
    }
    if (!action || all || words.length === 0)
      wrongCall("usage", "A grant covers only the channels that you name.", USAGE);
    if (hours === undefined) wrongCall("usage", `A grant needs --hours, up to ${MOST_GRANT_HOURS}.`, USAGE);
    const ids = named((word) => requireBranch(liveChannel(call, word)));
    const until = now + hours * 3_600_000;
    for (const id of ids) {
      factory.useEnvironment(id, env, "tokensOnly");
      factory.record(id, { type: "granted", until });
    }
    const message = `Until ${clockTime(until)}, Wayari may merge ${listed(ids)}, each only when every condition holds.`;
    return ok("granted", message, { channels: ids, until }, ["wayari grant", "wayari grant revoke --all"]);
  },
});
