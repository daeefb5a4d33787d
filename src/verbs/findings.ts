import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { pathAndLine, SEVERITIES } from "../core/knowledge/findings.ts";
import { blocks } from "../core/markdown.ts";
import { isWithin } from "../core/paths.ts";
import { wrongCall } from "../core/refusal.ts";
import { count, headline, indented } from "../core/text.ts";
import { atlasOf } from "../knowledge/atlas-store.ts";
import { findingsOf, pinFinding, resolveFinding } from "../knowledge/findings.ts";
import { readThread } from "../knowledge/thread.ts";
import { readText } from "../system/files.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, optionalText, prose, repoField } from "./verb.ts";

const MOST_VERDICTS = 10;

export const finding = defineVerb({
  runsIn: "daemon",
  input: {
    path: optionalText("The file or folder, with :<line> if there is one."),
    text: z.optional(prose("What is wrong there.")),
    severity: described(z.optional(z.enum(SEVERITIES)), "blocking, should-fix or note. The default is note."),
    resolve: optionalText("In place of a new finding, the id of one that no longer stands."),
    repo: repoField,
  },
  positionals: ["path", "text"],
  takesSentence: true,
  async run({ path: typed, text, severity = "note", resolve, repo }, call) {
    const { repository, git, head, pathOf } = await placeOf(call, repo);
    if (resolve !== undefined) {
      const found = findingsOf(call.home, repository).find(({ id }) => id === resolve);
      if (!found) wrongCall("no-finding", `No open finding has the id "${resolve}".`, "wayari findings");
      resolveFinding(call.home, repository, found);
      return ok("resolved", `Resolved ${found.id}: ${headline(found.text, 200)}`, { finding: found });
    }
    if (!typed || !text)
      wrongCall("usage", "wayari finding needs <path> and <text>, or --resolve.", "wayari finding --help");
    const [, name = typed, line] = /^(.+?):(\d+)(?::\d+)?$/.exec(typed) ?? [];
    const path = pathOf(name);
    if (!existsSync(join(git.dir, path)))
      wrongCall("no-path", `${git.dir} has nothing at ${path}.`, "wayari finding --help");
    const lines =
      line && statSync(join(git.dir, path)).isFile() && readText(join(git.dir, path))?.trimEnd().split("\n").length;
    if (lines && Number(line) > lines)
      wrongCall(
        "no-line",
        `${path} has ${count(lines, "line")}, so there is no line ${line}.`,
        "wayari finding --help",
      );
    const pinned = pinFinding(call.home, repository, {
      path,
      line: Number(line) || null,
      severity,
      text,
      by: "a person",
      channel: null,
      commit: head,
    });
    return ok("pinned", `Pinned ${pinned.id} to ${pathAndLine(pinned) || "the repository"}.`, { finding: pinned }, [
      "wayari findings",
    ]);
  },
});

export const findings = defineVerb({
  runsIn: "caller",
  input: { path: optionalText("Only those on this file or folder."), repo: repoField },
  positionals: ["path"],
  async run({ path, repo }, call) {
    const { home } = call;
    const { repository, git, head, pathOf } = await placeOf(call, repo);
    const stored = findingsOf(home, repository);
    // Only the atlas knows where a file went, and it is asked only when one has gone.
    const atlas =
      head && git.dir !== repository.commonDir && stored.some((pinned) => !existsSync(join(git.dir, pinned.path)))
        ? await atlasOf(home, repository, git, head)
        : null;
    const open = stored
      .map((pinned) => ({ ...pinned, path: atlas?.nameNow(pinned.path) ?? pinned.path }))
      .filter((pinned) => path === undefined || isWithin(pinned.path, pathOf(path)))
      .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
    const verdicts = readThread(home, repository, {
      since: 0,
      limit: MOST_VERDICTS,
      kinds: ["gate", "trunk"],
    })
      .toReversed()
      .map(({ at, channel, text }) => ({ at, channel, text }));
    const message = open.length > 0 ? `${count(open.length, "open finding")}.` : "No open findings.";
    return ok(
      "findings",
      message,
      { findings: open, verdicts },
      open.length > 0 ? ["wayari finding --resolve <id>"] : [],
    );
  },
  render({ message, data }) {
    const rows = data.findings.map((pinned) => [
      pinned.id,
      pinned.severity,
      pathAndLine(pinned) || ".",
      `${headline(pinned.text, 300)} (${pinned.by})`,
    ]);
    const verdicts = columns(data.verdicts.map(({ channel, text }) => [channel ?? "trunk", text]));
    return blocks(
      `${message}\n${indented(columns(rows))}`.trimEnd(),
      verdicts && `Gate verdicts, newest first\n${indented(verdicts)}`,
    );
  },
});
