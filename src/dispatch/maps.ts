/** Maps as markdown in the person's checkout. The files are the truth, as a person may edit them. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Opening } from "../core/channel/channel.ts";
import { checkedMap, MAPS_FOLDER, type TicketMap } from "../core/dispatch/maps.ts";
import { idOf, pageOf, pageText, ticketIn } from "../core/dispatch/ticket-page.ts";
import { didYouMean } from "../core/nearest.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { unique } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { repositoryScope, type Scope } from "../store/scope.ts";
import { readWritten } from "../store/written.ts";
import { namesIn } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";

type Approval = { type: "proposal-approved"; name: string; openings: Opening[] };
type MapEvent = { type: "map-charted"; name: string; written: string } | Approval;

const GOAL_PAGE = "README.md";
const isGoalPage = (file: string): boolean => file.toLowerCase() === GOAL_PAGE.toLowerCase();

export const mapJournal = (home: Home, repository: Repository): Scope<MapEvent> =>
  repositoryScope(home, repository, ["map-charted", "proposal-approved"]);

/** A person may have called the folder "Dark Mode". */
export function mapFolder({ root }: Repository, name = ""): string {
  const folders = namesIn(join(root, MAPS_FOLDER));
  return join(root, MAPS_FOLDER, folders.includes(name) ? name : (folders.find((one) => idOf(one) === name) ?? name));
}

/** A map's name, from its name, its folder's, or the path that a shell completed. */
export const mapNamed = (word: string): string => idOf(basename(word));

const pagesIn = (folder: string): string[] =>
  namesIn(folder)
    .filter((file) => /^[^.].*\.md$/i.test(file))
    .toSorted();

const stateOf = (folder: string): string =>
  fingerprint(...pagesIn(folder).flatMap((file) => [file, readWritten(join(folder, file)) ?? ""]));

const mapNames = (repository: Repository): string[] =>
  unique(
    namesIn(mapFolder(repository))
      .filter((folder) => !folder.startsWith(".") && pagesIn(mapFolder(repository, folder)).length > 0)
      .map(idOf),
  );

export const approvalOf = (home: Home, repository: Repository, name: string): Approval | undefined =>
  mapJournal(home, repository)
    .events()
    .flatMap((event) => (event.type === "proposal-approved" && event.name === name ? event : []))
    .at(-1);

export const waitingMaps = (home: Home, repository: Repository): string[] =>
  mapNames(repository).filter((name) => !approvalOf(home, repository, name));

export function readMap(repository: Repository, name: string): TicketMap {
  const names = mapNames(repository);
  if (!names.includes(name))
    wrongCall(
      "no-map",
      `${mapFolder(repository)} has no map named "${name}".${didYouMean(name, names)}`,
      "wayari yari",
    );
  const folder = mapFolder(repository, name);
  const next = `wayari propose ${name}`;
  const pages = pagesIn(folder);
  const read = (file: string): string => readWritten(join(folder, file)) ?? "";
  const goalPage = pages.find(isGoalPage) ?? GOAL_PAGE;
  const goal = pageText(read(goalPage), join(folder, goalPage), next).replace(/^#+[ \t]+/, "");
  const tickets = pages
    .filter((file) => !isGoalPage(file))
    .map((file) => ticketIn(read(file), file, join(folder, file), next));
  return checkedMap({ name, goal, tickets }, folder, next);
}

/** Replaces a map of the same name only if it stands as Wayari wrote it, and was never approved. */
export function writeMap(home: Home, repository: Repository, { name, goal, tickets }: TicketMap): void {
  const folder = mapFolder(repository, name);
  const journal = mapJournal(home, repository);
  const pages = pagesIn(folder);
  const last = journal.events().findLast((event) => event.name === name);
  if (last?.type === "proposal-approved")
    refuse("map-exists", `A map named ${name} was approved already. Give this one another name.`, "wayari graph");
  if (pages.length > 0 && last?.written !== stateOf(folder))
    refuse("map-exists", `A person has edited ${folder}, so it is kept as it is.`, `wayari propose ${name}`);
  mkdirSync(folder, { recursive: true });
  for (const file of pages) rmSync(join(folder, file));
  writeFileSync(join(folder, GOAL_PAGE), `${goal}\n`);
  for (const ticket of tickets) writeFileSync(join(folder, `${ticket.id}.md`), pageOf(ticket));
  journal.append({ type: "map-charted", name, written: stateOf(folder) });
}
