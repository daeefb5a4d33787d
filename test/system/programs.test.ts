import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Gh } from "../../src/forge/github-cli.ts";
import { requireGit, requireTmux } from "../../src/system/programs.ts";

function withProgram(name, script) {
  const PATH = mkdtempSync(join(tmpdir(), "wy-programs-"));
  onTestFinished(() => rmSync(PATH, { recursive: true }));
  writeFileSync(join(PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { PATH };
}

test.each([
  ["tmux 3.0a", "old-tmux"],
  ["tmux 3.1c", "old-tmux"],
  ["tmux 3.2a", "3.2a"],
  ["tmux 3.10", "3.10"],
  ["tmux next-3.6", "next-3.6"],
  ["git version 2.9.5", "old-git"],
  ["git version 2.39.5 (Apple Git-154)", "2.39.5"],
  ["git version 3.0.0", "3.0.0"],
])("%s is read as %s", async (printed, answer) => {
  const [name] = printed.split(" ");
  const asked = (name === "git" ? requireGit : requireTmux)(withProgram(name, `echo '${printed}'`));
  expect(await asked.catch(({ refusal }) => refusal.reason)).toBe(answer);
});

test("a gh that cannot pin a merge is named as too old, and never as an outage", async () => {
  const env = withProgram("gh", "echo 'unknown flag: --match-head-commit' >&2; exit 1");
  const gh = new Gh({ host: "git.example.test", owner: "acme", name: "app" }, env, 60_000);
  await expect(gh.requireRecent()).rejects.toMatchObject({ refusal: { reason: "old-gh" } });
});
