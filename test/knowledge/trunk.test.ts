import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { standingVerdicts } from "../../src/core/channel/trunk-gate.ts";
import { openFindings } from "../../src/core/knowledge/findings.ts";
import { wiredSkills } from "../../src/knowledge/skills.ts";
import { Git } from "../../src/system/git.ts";
import { openFactory, writeFiles } from "../support/factory.ts";

const gated = (commit, verdict, superseded) => ({
  type: "trunk-gated",
  branch: "main",
  commit,
  verdict,
  superseded,
  after: { channel: commit, paths: [commit] },
});

test.each([
  ["green", "red", []],
  ["red", "green", ["later"]],
  ["red", "red", ["later", "earlier"]],
])("a trunk that is %s stays so when an earlier merge turns out %s", (later, earlier, pinned) => {
  const events = [gated("later", later), gated("earlier", earlier, true)];
  expect(standingVerdicts(events)).toMatchObject([{ commit: "later", verdict: later }]);
  expect(openFindings(events).map(({ path }) => path)).toEqual(pinned);
});

test("a wired skill is read through links, unless they dangle, loop or leave the repository", async () => {
  await using factory = await openFactory({
    files: {
      "shared/on-red-tests/SKILL.md": "By its folder.\n",
      "advice.md": "By its file.\n",
      "agents/on-red-build/x": "",
    },
  });
  writeFiles(factory.root, { "outside/SKILL.md": "From outside.\n", "app/.claude/x": "" });
  const links = {
    ".claude/skills": "../agents",
    "agents/on-red-tests": "../shared/on-red-tests",
    "agents/on-red-build/SKILL.md": "../../advice.md",
    "agents/on-red-gone": "nowhere",
    "agents/on-red-loop": ".",
    "agents/on-red-outside": "../../outside",
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(factory.repo, path));
  const skills = await wiredSkills(new Git(factory.repo, factory.env), factory.commit({}), "on-red-", []);
  expect(skills.map(({ name, body }) => `${name}: ${body}`)).toEqual([
    "on-red-build: By its file.",
    "on-red-tests: By its folder.",
  ]);
});
