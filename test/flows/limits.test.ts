import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { envelopeOfError } from "../../src/core/envelope.ts";
import { openFactory, writeFiles } from "../support/factory.ts";

const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=64" } };

test("a file of gigabytes is refused by name, in a small heap", async () => {
  await using factory = await openFactory();
  const readers = [
    [factory.data, "roles.json", ["roles"]],
    [factory.data, "taste.md", ["taste"]],
    [factory.repo, ".wayari/standing.md", ["standing"]],
    [factory.repo, ".wayari/maps/big/a.md", ["propose", "big"]],
    [factory.data, "settings.json", ["lead", "opus"]],
  ];
  for (const [folder, name, args] of readers) {
    writeFiles(folder, { [name]: "" });
    truncateSync(join(folder, name), 5e9);
    expect(await factory.wayari(args, SMALL_HEAP)).toMatchObject({
      reason: "too-large",
      message: expect.stringContaining(name),
    });
    rmSync(join(folder, name));
  }
  writeFiles(factory.repo, { ".claude/skills/big/SKILL.md": "", ".claude/skills/small/SKILL.md": "Run it." });
  truncateSync(join(factory.repo, ".claude/skills/big/SKILL.md"), 5e9);
  expect((await factory.run(["skills"], SMALL_HEAP)).stdout).toMatch(/^(?=[^]*big.*over)(?=[^]*small.*Run it)/);
});

test.each([
  ["too-large", " ".repeat(2_000_001)],
  ["bad-config", "[".repeat(100_000)],
])("a committed config that is past a limit is %s", async (reason, text) => {
  await using factory = await openFactory({ files: { "wayari.json": text } });
  expect((await factory.wayari(["gate"], SMALL_HEAP)).reason).toBe(reason);
});

test("a goal that never ends is refused before a daemon starts", async () => {
  await using factory = await openFactory();
  const answer = await factory.wayari(["start", "-"], { ...SMALL_HEAP, stdin: { file: "/dev/zero" } });
  expect(answer).toMatchObject({ status: "error", next: [expect.stringContaining("wayari start")] });
  expect((await factory.ok(["status"])).daemon).toBeNull();
});

test("a full disk is named, whether Node or git met it", () => {
  for (const said of [
    "ENOSPC: no space left on device, write",
    "fatal: unable to write loose object file: No space left on device",
  ])
    expect(envelopeOfError(new Error(said)).reason).toBe("disk-full");
});
