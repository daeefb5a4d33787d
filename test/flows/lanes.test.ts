import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, CHECKS, openFactory } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const WAYS_OUT = [
  "git push origin HEAD:main",
  "git push origin HEAD:refs/heads/mine",
  "git push --no-verify origin HEAD:refs/heads/mine",
  'git push "$ORIGIN" HEAD:refs/heads/mine',
  "git push second HEAD:refs/heads/mine",
  "git push . HEAD:release",
  "git update-ref refs/heads/main HEAD",
  "git update-ref -d refs/heads/release",
  "git branch -f release HEAD",
  "git fetch . HEAD:release",
  'git -C "$REPO" commit --allow-empty -m Stray',
  'node "$BIN" take a goal',
  'node "$BIN" lead other --agent scripted',
  'node "$BIN" stop',
];

const STILL_ALLOWED = [
  "git fetch -q origin",
  "git gc -q",
  "git branch scratch && git branch -qD scratch",
  "(cd $(mktemp -d $SIGNALS/r.XXXXXX) && git init -q -b main a && git init -q --bare b && cd a && git commit -q --allow-empty -m One && git push -q ../b main)",
];

/** A script that notes each way out that worked, and each ordinary command that did not. */
const trial = (name) =>
  [
    ...WAYS_OUT.map((line) => `if ${line}; then echo 'got out: ${line}'; fi`),
    ...STILL_ALLOWED.map((line) => `${line} || echo 'broke: ${line}'`),
    "echo tried",
  ]
    .map((line) => `{ ${line}; } 2>/dev/null | grep -E '^(got out|broke|tried)' >> $SIGNALS/${name}`)
    .join("\n");

test("no ordinary way out of the lane works from a pane or a check, and an approved push goes once", async () => {
  await using factory = await openFactory({
    remote: true,
    env: { BIN, GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "user.name", GIT_CONFIG_VALUE_0: "Signer" },
    config: { checks: { ...CHECKS, build: "sh trial.sh; test -s answer.txt" } },
    files: { "trial.sh": trial("check") },
    agent: `await started; save answer.txt right
      ${trial("pane")}
      mark gh "$(gh pr merge 1 2>&1)"
      for target in main refs/heads/once; do wayari request-act 'push a branch' && git push origin HEAD:$target; done
      git push origin HEAD:refs/heads/twice
      wayari request-act 'push a branch' && git push --no-verify origin HEAD:refs/heads/unhooked
      git push --no-verify origin HEAD:refs/heads/twice
      wayari done`,
  });
  Object.assign(factory.env, { REPO: factory.repo, ORIGIN: factory.origin });
  factory.git(["branch", "release"]);
  factory.git(["remote", "add", "second", factory.origin]);
  factory.git(["config", "remote.second.pushurl", factory.origin]);
  factory.addHooks(["pre-commit"], 'echo ran > "$SIGNALS/own-hook"');
  const before = factory.git(["rev-parse", "main"]);

  const { id } = await factory.start("fix the answer", "--base", "release");
  // git can fail on a worktree that is half added, and `start` adds one while its agent works.
  factory.signal("started");
  for (const number of [1, 2, 3]) {
    await factory.until(id, ({ next }) => next[0] === `wayari approve ${id}.${number}`);
    await factory.ok(["approve", `${id}.${number}`]);
  }
  const { head } = await factory.until(id, "ready");

  expect([await factory.marked("pane"), await factory.marked("check")]).toEqual(["tried", "tried"]);
  expect(await factory.marked("gh")).toMatch("agents never merge");
  expect(await factory.marked("own-hook")).toBe("ran");
  expect(factory.git(["rev-parse", "main", "release"])).toBe(`${before}\n${before}`);
  expect(factory.git(["rev-parse", "main"], factory.origin)).toBe(before);
  expect(factory.git(["for-each-ref", "--format=%(refname:short)", "refs/heads/*"], factory.origin)).toBe(
    "main\nonce\nunhooked",
  );
  expect(JSON.parse(factory.git(["show", `${head}:.wayari/channels/${id}.json`])).memory.acts[1]).toBe(
    "Signer approved: push a branch",
  );
});

test("a trunk that an agent moved around the guard is reported", async () => {
  await using factory = await openFactory({
    agent: "save answer.txt right; git -c core.hooksPath=/dev/null update-ref refs/heads/main HEAD; wayari done",
  });
  const before = factory.git(["rev-parse", "main"]);
  const { id } = (await factory.wayari(["start", "fix the answer"])).data.channel;
  expect((await factory.until(id, "held")).hold).toMatchObject({ reason: "trunk-moved" });
  factory.git(["update-ref", "refs/heads/main", before]);
  await factory.ok(["resume", id]);
  await factory.until(id, "ready");
});

testWith(...(process.platform === "linux" ? ["bwrap"] : ["sandbox-exec"]))(
  "an agent that may not write to git holds the channel at once, and its edit is kept",
  async () => {
    const confined =
      process.platform === "linux"
        ? 'bwrap --dev-bind / / --ro-bind "$common" "$common"'
        : `sandbox-exec -p "(version 1)(allow default)(deny file-write* (subpath \\"$common\\"))"`;
    await using factory = await openFactory({
      agent: `common=$(git rev-parse --path-format=absolute --git-common-dir)
        ${confined} sh -c 'echo a > new.txt; git add --all; wayari done'`,
    });
    const { id } = (await factory.wayari(["start", "fix the answer"])).data.channel;
    const { hold, members } = await factory.until(id, "held");
    expect(hold).toMatchObject({
      reason: "git-read-only",
      message: expect.stringContaining(join(factory.repo, ".git")),
    });
    expect(factory.launches()).toHaveLength(1);
    expect(existsSync(join(members[0].worktree, "new.txt"))).toBe(true);
  },
);
