import ms from "ms";
import * as z from "zod/mini";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { wrongCall } from "../core/refusal.ts";
import { count, headline } from "../core/text.ts";
import { journalsWrittenSince, readThread, subjectAt } from "../knowledge/thread.ts";
import { readChannel } from "../store/channels.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, optionalText, repoField } from "./verb.ts";

const USUAL_LIMIT = 100;

function momentOf(since: string): number {
  const text = since.trim();
  if (/^\d{4}-\d\d-\d\d(?:[T ].+)?$/.test(text)) {
    // With no time of day, Date would take midnight in UTC and not the person's own.
    const moment = Date.parse(text.length === 10 ? `${text}T00:00` : text);
    // Date would read 31 February as a day in March.
    const day = text.slice(0, 10);
    if (!Number.isNaN(moment) && new Date(day).toISOString().startsWith(day)) return moment;
  }
  const ago = /^\d[\d.]*\s*[a-z]+$/i.test(text) ? ms(text as ms.StringValue) : 0;
  return ago > 0
    ? Date.now() - ago
    : wrongCall(
        "usage",
        `--since takes a time ago, such as 2d or 90m, or a date such as 2027-01-31, not "${since}".`,
        "wayari thread --since 2d",
      );
}

function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export const thread = defineVerb({
  runsIn: "caller",
  input: {
    since: optionalText("Only from this long ago, such as 2d, or from a date."),
    about: optionalText("Only what touched this file or folder."),
    limit: described(
      z.optional(z.int().check(z.positive())),
      "The newest this many. The default is 100, or all with --since.",
    ),
    channel: optionalText("Only this channel's, whichever repository it is in."),
    repo: repoField,
  },
  async run({ since, about, channel: word, limit = since ? Infinity : USUAL_LIMIT, repo }, call) {
    const from = since === undefined ? 0 : momentOf(since);
    const channel = word === undefined ? null : readChannel(call.home, word);
    // The journals are looked at while git answers.
    const [{ git, repository, pathOf }, written] = await Promise.all([
      placeOf(call, channel?.repository.root ?? repo),
      channel || about !== undefined ? undefined : journalsWrittenSince(call.home, from),
    ]);
    const entries = readThread(call.home, repository, {
      since: from,
      limit,
      written,
      channel: channel?.id,
      about: about === undefined ? undefined : await subjectAt(call.home, git, repository, pathOf(about)),
    }).map(({ paths, ...entry }) =>
      entry.kind === "note" || entry.kind === "finding" ? { ...entry, paths } : { ...entry, paths: [] },
    );
    return ok(
      "thread",
      entries.length > 0 ? `${count(entries.length, "event")} in ${repository.root}.` : "Nothing in the thread fits.",
      { entries },
    );
  },
  render({ message, data }) {
    const rows = data.entries.map(({ at, kind, channel, text, paths }) => {
      const where = kind === "note" && paths.length > 0 ? `${paths.join(", ")}: ` : "";
      return [localTime(at), channel ?? kind, where + (text.includes("\n") ? headline(text, 2000) : text)];
    });
    return columns(rows) || message;
  },
});
