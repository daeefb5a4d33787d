/**
 * The journals that belong to no one channel: a repository's and the machine's.
 *
 * Several features share each. A feature names its own event types, and sees only those.
 * Verbs that run in the daemon, and effects, append; anything may read.
 */

import { statSync } from "node:fs";
import type { Stamped } from "../core/channel/events.ts";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import { namesIn } from "../system/files.ts";
import type { Home } from "./home.ts";
import { appendToJournal, readJournal, readJournalSince, type JournalContents } from "./journal.ts";

type AnyEvent = Stamped<{ type: string }>;

/** The daemon asks on every pass, so a journal is read again only when it has changed. */
const lastRead = new Map<string, { stamp: string; contents: JournalContents<AnyEvent> }>();

export class Scope<Event extends { type: string }> {
  constructor(
    private readonly path: string,
    private readonly types: readonly Event["type"][],
  ) {}

  private contents(): JournalContents<AnyEvent> {
    const stat = statSync(this.path, { throwIfNoEntry: false });
    const stamp = `${stat?.size} ${stat?.mtimeMs}`;
    const known = lastRead.get(this.path);
    if (known?.stamp === stamp) return known.contents;
    const contents = readJournal<AnyEvent>(this.path);
    lastRead.set(this.path, { stamp, contents });
    return contents;
  }

  /** Oldest first, up to any damage. */
  events(): Stamped<Event>[] {
    return this.contents().events.filter((event): event is Stamped<Event> => this.types.includes(event.type));
  }

  /** The events from a moment on, without parsing those before it. */
  eventsSince(since: number): Stamped<Event>[] {
    return readJournalSince<Stamped<Event>>(this.path, since).recent.filter(({ type }) => this.types.includes(type));
  }

  /** Refuses while the journal is damaged, so that nothing is written where it could not be read back. */
  append(event: Event): void {
    const { damagedLine } = this.contents();
    if (damagedLine !== null) {
      refuse(
        "journal-damaged",
        `Line ${damagedLine} of ${this.path} is damaged, so Wayari will not write to it. Mend or delete that line.`,
        `sed -n ${damagedLine}p ${shellWord(this.path)}`,
      );
    }
    appendToJournal(this.path, { ...event, at: Date.now() });
  }
}

export function repositoryScope<Event extends { type: string }>(
  home: Home,
  repository: Repository,
  types: readonly Event["type"][],
): Scope<Event> {
  return new Scope(home.repository(repository, "journal.jsonl"), types);
}

export function machineScope<Event extends { type: string }>(
  home: Home,
  types: readonly Event["type"][],
): Scope<Event> {
  return new Scope(home.path("journal.jsonl"), types);
}

export function everyRepositoryScope<Event extends { type: string }>(
  home: Home,
  types: readonly Event["type"][],
): Scope<Event>[] {
  return namesIn(home.path("repositories")).map(
    (name) => new Scope(home.path("repositories", name, "journal.jsonl"), types),
  );
}
