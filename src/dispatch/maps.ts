/** Maps as markdown in the person's checkout. The files are the truth, as a person may edit them. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { Opening } from "../core/channel/channel.ts";
import { checkedMap, MAPS_FOLDER, type Ticket, type TicketMap } from "../core/dispatch/maps.ts";
import { blocks } from "../core/markdown.ts";
import { didYouMean } from "../core/nearest.ts";
import { messageOf, refuse, wrongCall } from "../core/refusal.ts";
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

export const mapFolder = ({ root }: Repository, name = ""): string => join(root, MAPS_FOLDER, name);

const pagesIn = (folder: string): string[] =>
  namesIn(folder)
    .filter((file) => /^[^.].*\.md$/i.test(file))
    .toSorted();

const stateOf = (folder: string): string =>
  fingerprint(...pagesIn(folder).flatMap((file) => [file, readWritten(join(folder, file)) ?? ""]));

const mapNames = (repository: Repository): string[] =>
  namesIn(mapFolder(repository)).filter((name) => /^[a-z0-9][a-z0-9-]*$/.test(name));

export const approvalOf = (home: Home, repository: Repository, name: string): Approval | undefined =>
  mapJournal(home, repository)
    .events()
    .flatMap((event) => (event.type === "proposal-approved" && event.name === name ? event : []))
    .at(-1);

export const waitingMaps = (home: Home, repository: Repository): string[] =>
  mapNames(repository).filter((name) => !approvalOf(home, repository, name));

/** JSON is YAML too. */
export function parsedYaml(text: string, source: string, next: string): unknown {
  try {
    return parse(text, { logLevel: "error" });
  } catch (error) {
    return refuse("bad-map", `${source} is not valid YAML: ${messageOf(error)}`, next);
  }
}

function pageOf({ id: _id, title, body, after = [], ...crew }: Ticket): string {
  return `${blocks(`---\n${stringify({ after, ...crew })}---`, `# ${title}`, body)}\n`;
}

function ticketIn(folder: string, file: string, next: string): unknown {
  const path = join(folder, file);
  const text = (readWritten(path) ?? "").replace(/\r\n?/g, "\n").trim();
  const [, front = "", title, body] = /^(?:---[ \t]*\n([^]*?)^---[ \t]*\n)?\s*#\s+(.+)([^]*)/my.exec(text) ?? [];
  if (!title) refuse("bad-map", `${path} needs a "# Title" line, first or after its front matter.`, next);
  const fields = parsedYaml(front, `The front matter of ${path}`, next) ?? {};
  if (typeof fields !== "object") refuse("bad-map", `${path} needs "key: value" lines in its front matter.`, next);
  return { ...fields, id: file.slice(0, -".md".length).toLowerCase(), title, body };
}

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
  const goal = readWritten(join(folder, pages.find(isGoalPage) ?? GOAL_PAGE))?.replace(/\r\n?/g, "\n") ?? "";
  const tickets = pages.filter((file) => !isGoalPage(file)).map((file) => ticketIn(folder, file, next));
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
