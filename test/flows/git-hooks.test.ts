/** Hooks that are declared in git's config, which came with git 2.54. */

import { execFileSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Git } from "../../src/system/git.ts";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { programPath } from "../support/path.ts";
import { testWith } from "../support/programs.ts";

const HAS_THEM = execFileSync("git", ["help", "--config"], { encoding: "utf8" }).includes("hook.<friendly-name>.event");
const OF_WAYARI = ["pre-push", "post-checkout", "post-merge", "post-index-change", "reference-transaction"];

function declare(factory, name, events, command) {
  factory.git(["config", `hook.${name}.command`, command]);
  for (const event of events) factory.git(["config", "--add", `hook.${name}.event`, event]);
}

(HAS_THEM ? testWith("tmux") : test.skip)(
  "with git 2.54 or later, they run for an agent and never for Wayari",
  async () => {
    await using factory = await openFactory({ remote: true, agent: "save answer.txt right; wayari done" });
    // The factory's PATH prefers a git that stands beside Node.
    symlinkSync(programPath("git"), join(factory.root, "git"));
    factory.env.PATH = `${factory.root}:${factory.env.PATH}`;
    declare(
      factory,
      "Our.linter",
      ["pre-commit", ...OF_WAYARI],
      'echo "${WAYARI_SEAT:-Wayari}" >> "$SIGNALS/hooked"; :',
    );
    const { id, branch } = await factory.start();
    const { head } = await factory.until(id, "ready");
    await factory.ok(["merge", id]);
    await eventually(async () => (await factory.ok(["status"])).trunks[0]);
    await factory.ok(["clean"]);
    expect(factory.git(["rev-parse", branch], factory.origin)).toBe(head);
    expect(new Set((await factory.marked("hooked")).split("\n"))).toEqual(new Set(["builder"]));
  },
);

test.each([
  ["2.54.0 (Apple Git-157)", ["Our.linter", ...OF_WAYARI]],
  ["2.55.0", OF_WAYARI],
])("git %s is told to turn them off in the way that it knows", async (version, names) => {
  await using factory = await openFactory();
  declare(factory, "Our.linter", ["pre-push"], "false");
  // It answers a push with the settings that the real git would have for it.
  writeFiles(factory.root, {
    "other/git": `#!/bin/sh
      [ "$1" != --version ] || { echo 'git version ${version}'; exit; }
      for word; do shift; [ "$word" = push ] && set -- "$@" config --list || set -- "$@" "$word"; done
      exec '${programPath("git")}' "$@"`,
  });
  chmodSync(join(factory.root, "other/git"), 0o700);
  const git = new Git(factory.repo, { ...factory.env, PATH: join(factory.root, "other") });
  const off = (await git.lines(["push"])).flatMap((line) => /^hook\.(.*)\.enabled=false$/.exec(line)?.[1] ?? []);
  expect(off.toSorted()).toEqual(names.toSorted());
});
