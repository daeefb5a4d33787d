import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { appendToJournal, readJournal, readJournalSince } from "../../src/store/journal.ts";

fc.configureGlobal({ seed: 1, numRuns: 100 });
const folder = mkdtempSync(join(tmpdir(), "wy-journal-"));
const path = join(folder, "journal.jsonl");
afterAll(() => rmSync(folder, { recursive: true }));

const texts = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\n", "\r\n", "\u2028", "\uD800")), {
  minLength: 1,
  maxLength: 5,
});

function written(said) {
  rmSync(path, { force: true });
  const events = said.map((text, at) => ({ type: "said", text, at }));
  for (const event of events) appendToJournal(path, event);
  return events;
}

test("a journal that is cut at any byte keeps each whole event, and takes the next", () => {
  fc.assert(
    fc.property(texts, fc.nat(), (said, cut) => {
      const events = written(said);
      const bytes = readFileSync(path);
      const kept = bytes.subarray(0, cut % (bytes.length + 1));
      truncateSync(path, kept.length);
      const whole = events.slice(0, kept.filter((byte) => byte === 0x0a).length);
      expect(readJournal(path)).toEqual({ events: whole, damagedLine: null });
      appendToJournal(path, { type: "killed", at: 9 });
      expect(readJournal(path)).toEqual({ events: [...whole, { type: "killed", at: 9 }], damagedLine: null });
    }),
  );
});

test("damage is named by its line, and nothing after it is believed", () => {
  fc.assert(
    fc.property(
      texts,
      fc.nat(),
      fc.constantFrom("", "\0\0\0", "null", "[]", '{"type":"said"}', '{"type":'),
      (said, place, damage) => {
        const events = written(said);
        const line = place % events.length;
        writeFileSync(path, readFileSync(path, "utf8").split("\n").with(line, damage).join("\n"));
        expect(readJournal(path)).toEqual({ events: events.slice(0, line), damagedLine: line + 1 });
      },
    ),
  );
});

test("reading from the end gives what reading it all would", () => {
  fc.assert(
    fc.property(texts, fc.nat(6), (said, since) => {
      const events = written(said);
      expect(readJournalSince(path, since)).toEqual({ first: events[0], recent: events.slice(since) });
    }),
  );
});
