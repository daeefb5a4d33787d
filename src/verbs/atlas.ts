import type { Atlas } from "../core/knowledge/atlas/atlas.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { pathAndLine, type PinnedFinding } from "../core/knowledge/findings.ts";
import { markerSentence, type RedMarker } from "../core/knowledge/red-markers.ts";
import { blocks } from "../core/markdown.ts";
import { didYouMean } from "../core/nearest.ts";
import { isWithin } from "../core/paths.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { count, headline, indented, short } from "../core/text.ts";
import { lessonSentence, type WayspaceEntry } from "../core/knowledge/wayspace.ts";
import { lastCodeCommit, learningIn, readmeCitations, sliceFor } from "../knowledge/atlas-read.ts";
import { atlasOf } from "../knowledge/atlas-store.ts";
import { readRedMarkers } from "../knowledge/wayspace.ts";
import type { Git } from "../system/git.ts";
import { placeOf } from "./place.ts";
import { defineVerb, optionalText, repoField } from "./verb.ts";

const MOST_SHOWN = 8;
const MOST_GIVEN = 200;

/** For a place that no recent commit touched. */
async function olderTouch(git: Git, place: string): Promise<ReturnType<Atlas["lastTouch"]>> {
  const found = await git.ask(["--literal-pathspecs", "log", "-1", "--format=%H%n%an%n%at%n%s", "--", place || "."]);
  const [commit, author = "", seconds, subject = ""] = found?.split("\n") ?? [];
  return commit ? { commit, author, at: Number(seconds) * 1000, subject } : null;
}

async function about(
  atlas: Atlas,
  git: Git,
  place: string,
  allFindings: PinnedFinding[],
  lessons: WayspaceEntry[],
  markers: RedMarker[],
): Promise<Envelope> {
  const files = atlas.filesAt(place);
  const findings = allFindings.filter(({ path }) => isWithin(path, place) || isWithin(place, path));
  const unmended = markers
    .filter(({ paths }) => paths.some((path) => isWithin(atlas.nameNow(path), place)))
    .toReversed();
  if (files.length + findings.length + unmended.length === 0) {
    const hint = didYouMean(
      place,
      atlas.paths.filter(({ length }) => Math.abs(length - place.length) <= 2),
    );
    wrongCall("no-path", `${short(atlas.packed.commit)} has nothing at ${place}.${hint}`, "wayari atlas");
  }
  const isFolder = files.length !== 1 || atlas.paths[files[0] ?? 0]?.normalize("NFC") !== place;
  const failures = lessons
    .filter((entry) => entry.kind === "fix" && entry.paths.some((path) => isWithin(path, place)))
    .toReversed();
  const lists = {
    imports: atlas.imports(files),
    importedBy: atlas.importedBy(files),
    tests: atlas.testsReaching(files),
  };
  const data = {
    path: place,
    commit: atlas.packed.commit,
    counts: {
      files: files.length,
      imports: lists.imports.length,
      importedBy: lists.importedBy.length,
      tests: lists.tests.length,
    },
    findings,
    unmended: unmended.slice(0, MOST_SHOWN),
    failures: failures.slice(0, MOST_SHOWN),
    lastTouch: atlas.lastTouch(files) ?? (await olderTouch(git, place)),
    readmes: readmeCitations(git.dir, place, isFolder),
    imports: lists.imports.slice(0, MOST_GIVEN),
    importedBy: lists.importedBy.slice(0, MOST_GIVEN),
    tests: lists.tests.slice(0, MOST_GIVEN),
    changesWith: atlas.changesWith(files).slice(0, MOST_SHOWN),
  };
  const part = (title: string, lines: readonly string[]): string | false => {
    const more = lines.length > MOST_SHOWN ? [`and ${lines.length - MOST_SHOWN} more`] : [];
    return lines.length > 0 && `${title}\n${indented([...lines.slice(0, MOST_SHOWN), ...more].join("\n"))}`;
  };
  const { lastTouch: last } = data;
  const message = blocks(
    `${place || "The repository"}, at ${short(data.commit)}${isFolder ? `: ${count(files.length, "file")}` : ""}`,
    part(
      "Open findings",
      findings.map(
        (finding) =>
          `${finding.id} ${pathAndLine(finding)} (${finding.severity}, by ${finding.by}): ${headline(finding.text, 200)}`,
      ),
    ),
    part("Checks that failed here", [...unmended.map(markerSentence), ...failures.map(lessonSentence)]),
    part(
      "Last touched",
      last
        ? [`${last.author}, ${new Date(last.at).toISOString().slice(0, 10)}, in ${short(last.commit)}: ${last.subject}`]
        : [],
    ),
    part(
      "READMEs",
      data.readmes.map(({ path, line, quote }) => `${path}:${line}  ${quote}`),
    ),
    part("Imports", lists.imports),
    part("Imported by", lists.importedBy),
    part("Tests that reach it", lists.tests),
    part(
      "Changes with",
      data.changesWith.map(({ path, commits, of }) => `${path}, in ${commits} of ${count(of, "commit")}`),
    ),
  );
  return ok("atlas", message, data);
}

export const atlas = defineVerb({
  runsIn: "caller",
  input: {
    path: optionalText("A file or folder. The default is the whole repository."),
    for: optionalText("A goal: show the slice that a shift on it would be given."),
    failure: optionalText("With --for, what a failing check printed."),
    repo: repoField,
  },
  positionals: ["path"],
  async run({ path, for: goal, failure = "", repo }, call) {
    if (failure && goal === undefined) wrongCall("usage", "--failure needs --for.", "wayari atlas --help");
    const { repository, git, head, pathOf } = await placeOf(call, repo);
    if (!head) refuse("no-commits", `${git.dir} is on a branch with no commits.`, "git status");
    if (git.dir === repository.commonDir)
      refuse(
        "no-checkout",
        `The atlas is read from files, and ${git.dir} is bare.`,
        "wayari atlas --repo <a worktree of it>",
      );
    const commit = (goal !== undefined && (await lastCodeCommit(git))) || head;
    const found = await atlasOf(call.home, repository, git, commit);
    const { findings, lessons } = learningIn(call.home, repository, found);
    if (goal === undefined) {
      const place = path === undefined ? "" : found.nameNow(pathOf(path));
      return about(found, git, place, findings, lessons, readRedMarkers(call.home, repository));
    }
    const slice = await sliceFor(found, git, { goal, failure, findings, lessons });
    return ok("slice", slice || "Nothing that is known here fits that goal.", { slice });
  },
});
