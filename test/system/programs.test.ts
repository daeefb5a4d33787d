import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { requireGit, requireTmux } from "../../src/system/programs.ts";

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
  const PATH = mkdtempSync(join(tmpdir(), "wy-programs-"));
  onTestFinished(() => rmSync(PATH, { recursive: true }));
  const [name] = printed.split(" ");
  writeFileSync(join(PATH, name), `#!/bin/sh\necho '${printed}'\n`, { mode: 0o755 });
  const asked = (name === "git" ? requireGit : requireTmux)({ PATH });
  expect(await asked.catch(({ refusal }) => refusal.reason)).toBe(answer);
});
