/** Each folder of test/fixtures is what a released version stored, and what that version answered about it. */

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { fingerprint } from "../../src/system/fingerprint.ts";
import { openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures");
/** Wording may change. */
const SENTENCES = new Set(["activity", "message", "next", "text"]);

/** The thread of 0.1.0 listed a draft again when its review ended. */
function withoutRepeatedDrafts(key, value) {
  if (key !== "entries") return value;
  const isRepeat = ({ text }, index) =>
    text?.startsWith("draft pull request") && value.findIndex((other) => other.text === text) < index;
  return value.filter((entry, index) => !isRepeat(entry, index));
}

for (const version of readdirSync(FIXTURES)) {
  testWith("tmux")(`what ${version} stored opens whole, and its channels go on`, async () => {
    await using factory = await openFactory({ agent: 'save "$WAYARI_CHANNEL.txt" right; wayari done' });
    const read = (name, reviver) =>
      JSON.parse(
        readFileSync(join(FIXTURES, version, name), "utf8")
          .replaceAll("{ROOT}", factory.root)
          .replaceAll("{PROJECT}", join(FIXTURES, "../.."))
          .replaceAll("{PATH}", factory.env.PATH)
          .replaceAll("{REPOSITORY}", fingerprint(join(factory.repo, ".git"))),
        reviver,
      );
    const files = read("data.json");
    writeFiles(factory.data, files);
    factory.git(["fetch", "--update-head-ok", join(FIXTURES, version, "repository.bundle"), "+refs/*:refs/*"]);
    factory.git(["reset", "--hard"]);

    const answers = JSON.parse(JSON.stringify(read("answers.json", withoutRepeatedDrafts)), (key, value) =>
      SENTENCES.has(key) ? undefined : value,
    );
    for (const [line, data] of Object.entries(answers))
      expect(await factory.ok(line.split(" ")), line).toMatchObject(data);
    // The second reading comes from digests, and the third finds them torn.
    expect(await factory.ok(["status", "--all"])).toMatchObject(answers["status --all"]);
    for (const name of readdirSync(join(factory.data, "cache")).filter((file) => file.endsWith(".json")))
      writeFileSync(join(factory.data, "cache", name), '{"build":');
    expect(await factory.ok(["status", "--all"])).toMatchObject(answers["status --all"]);

    await factory.ok(["serve", "--detach"]);
    expect((await factory.ok(["merge", "ready"])).channel.state).toBe("merged");
    await factory.ok(["say", "held", "Change it all the same."]);
    await factory.until("held", "ready");
    await factory.ok(["arm", "write-a"]);
    await factory.until("write-a", "ready");
    for (const [path, text] of Object.entries(files).filter(([name]) => name.endsWith("journal.jsonl")))
      expect(readFileSync(join(factory.data, path), "utf8").startsWith(text), path).toBe(true);
  });
}
