import { execSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKS, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const crewTest = testWith("tmux");
const read = (...path) => readFileSync(join(...path), "utf8");

crewTest("dependencies are installed in every checkout, and again only when the lockfile changes", async () => {
  const dependencies = { local: "file:local" };
  const packages = {
    "": { dependencies },
    local: { version: "1.0.0" },
    "node_modules/local": { resolved: "local", link: true },
  };
  await using factory = await openFactory({
    env: { npm_config_offline: "true" },
    config: { checks: { ...CHECKS, build: "node -e 'require(\"local\")'" } },
    files: {
      "package.json": { dependencies, scripts: { postinstall: 'basename "$PWD" >> "$SIGNALS/installs"' } },
      "package-lock.json": { lockfileVersion: 3, packages },
      "local/package.json": { name: "local", version: "1.0.0" },
      "local/index.js": "",
    },
    agent: `
      mark "installs-$shift_number" "$(node -e 'require("local")' && grep -c builder "$SIGNALS/installs")"
      case $shift_number in
        1) echo wrong > answer.txt ;;
        2) echo >> package-lock.json ;;
        3) git checkout main -- package-lock.json; echo right > answer.txt ;;
      esac
      git add --all; git commit -qm Work; wayari done`,
    reviewer: `mark reviewer "$(node -p 'require("local"), "installed"')"; wayari done`,
  });
  const { id } = await factory.start();
  const { head } = await factory.until(id, "ready");
  expect(await Promise.all([1, 2, 3].map((shift) => factory.marked(`installs-${shift}`)))).toEqual(["1", "1", "2"]);
  expect(factory.git(["diff", "--name-only", "main", head, "--", ":!.wayari"])).toBe("answer.txt");
  expect(await factory.marked("reviewer")).toBe("installed");
  await factory.ok(["merge", id]);
  expect(await eventually(async () => (await factory.ok(["status"])).trunks[0])).toMatchObject({ verdict: "green" });
});

crewTest(
  "a failed set-up holds before any launch, and a mended one gives each checkout its files and slot",
  async () => {
    await using factory = await openFactory({
      env: { GH_TOKEN: "not-for-checks" },
      files: { ".gitignore": ".env\nlocal/\n" },
      config: {
        setup: ['test -e "$SIGNALS/mended" || { echo the registry is down; exit 1; }', "echo {} > package-lock.json"],
        teardown: 'echo "$DATABASE" >> "$SIGNALS/dropped"',
        copy: ["./.env", "local"],
        env: { DATABASE: "app_$WAYARI_SLOT:$WAYARI_PORT" },
        checks: { ...CHECKS, build: 'test -z "$GH_TOKEN" && cat .env local/a && echo "$DATABASE" > "$SIGNALS/gate"' },
      },
      agent: `mark agent "$DATABASE$GH_TOKEN"; echo MORE=1 >> .env; echo right > answer.txt; git add --all; git commit -qm Work; wayari done`,
    });
    writeFiles(factory.repo, { ".env": "A=1\n", "local/a": "a", "staged.txt": "staged" });
    factory.git(["add", "staged.txt"]);
    const person = () => [
      read(factory.repo, ".git/index"),
      read(factory.repo, ".env"),
      factory.git(["log", "-1", "--format=%H"]),
      read(factory.repo, ".git/HEAD"),
    ];
    const before = person();

    const { id, checkout, members } = (await factory.wayari(["start", "fix the answer"])).data.channel;
    expect((await factory.until(id, "held")).hold).toMatchObject({
      reason: "setup-failed",
      message: expect.stringContaining("the registry is down"),
    });
    expect([factory.launches(), factory.events(id, "shift-started")]).toEqual([[], []]);
    factory.signal("mended");
    await factory.ok(["resume", id]);
    const { head } = await factory.until(id, "ready");
    const databases = [await factory.marked("gate"), await factory.marked("agent")];
    expect(databases.toSorted()).toEqual(["app_1:20010", "app_2:20020"]);
    expect(factory.git(["diff", "--name-only", "main", head, "--", ":!.wayari"])).toBe("answer.txt");
    expect(person()).toEqual(before);

    expect((await factory.ok(["clean", id])).removed).toEqual([]);
    await factory.ok(["merge", id]);
    await eventually(
      async () => (await factory.marked("dropped")) === "app_3:20030\napp_3:20030",
      () => "the teardown of the reviewer's checkout and the trunk's gate",
    );
    writeFiles(checkout, { "idea.txt": "not saved" });
    factory.commit({ "later.txt": "not merged" }, members[0].worktree);
    expect(await factory.ok(["clean"])).toMatchObject({
      removed: [],
      kept: [{ why: expect.stringContaining("idea.txt") }, { why: expect.stringContaining("later.txt") }],
    });
    writeFiles(checkout, { "idea.txt": null });
    factory.git(["reset", "--hard", "HEAD~"], members[0].worktree);
    expect((await factory.ok(["clean"])).freedBytes).toBeGreaterThan(0);
    expect((await factory.marked("dropped")).split("\n").slice(2)).toEqual(databases);
  },
);

crewTest("an edited patch calls for another install, which starts from nothing", async () => {
  await using factory = await openFactory({
    config: { checks: { ...CHECKS, tests: '[ "$(ls node_modules)" = new.patch ]' } },
    files: {
      ".gitignore": "node_modules\n",
      "package.json": { dependencies: { left: "1" } },
      "yarn.lock": "",
      "patches/old.patch": "",
    },
    agent: `mark "has-$shift_number" "$(ls node_modules)"
      if [ $shift_number = 1 ]; then git mv patches/old.patch patches/new.patch; git rm -q answer.txt; git commit -qm Drop
      else save answer.txt right; fi; wayari done`,
  });
  writeFiles(factory.root, { "bin/yarn": "#!/bin/sh\nmkdir -p node_modules && cp patches/* node_modules" });
  chmodSync(join(factory.root, "bin/yarn"), 0o755);
  factory.env.PATH = `${factory.root}/bin:${factory.env.PATH}`;
  await factory.until((await factory.start()).id, "ready");
  expect([await factory.marked("has-1"), await factory.marked("has-2")]).toEqual(["old.patch", "new.patch"]);
});

test("submodules are checked out, and clean keeps a commit that exists only in one", async () => {
  await using factory = await openFactory({
    env: { GIT_ALLOW_PROTOCOL: "file" },
    config: { checks: { ...CHECKS, build: "cat library/part.txt" } },
  });
  const library = join(factory.root, "library");
  factory.git(["init", "--quiet", library]);
  factory.commit({ "part.txt": "part" }, library);
  factory.git(["submodule", "add", library, "library"]);
  factory.commit({});

  const { id, checkout } = await factory.take();
  factory.commit({ "answer.txt": "right\n" }, checkout);
  await factory.ok(["ship", id]);
  await factory.ok(["merge", id]);
  const inside = join(checkout, "library");
  factory.git(["switch", "--create", "idea"], inside);
  factory.commit({ "part.txt": "better" }, inside);
  factory.git(["switch", "--detach", "HEAD~"], inside);
  expect((await factory.ok(["clean"])).kept).toMatchObject([{ why: expect.stringContaining("submodule library") }]);
  factory.git(["push", "origin", "idea"], inside);
  await factory.ok(["clean"]);
  expect(existsSync(checkout)).toBe(false);
});

crewTest(
  "a crew's commit in a submodule holds until it is pushed, and its pin is never taken for uncommitted work",
  async () => {
    await using factory = await openFactory({
      agent: "(cd library && save part.txt better); git commit -qam 'Move the pin'; wayari done",
      remote: true,
      env: { GIT_ALLOW_PROTOCOL: "file" },
      config: { checks: { ...CHECKS, build: "grep better library/part.txt" } },
    });
    factory.git(["submodule", "add", factory.origin, "library"]);
    factory.commit({});
    const { data } = await factory.wayari(["do", "mend the library", "--wait"]);
    const { id, hold } = data.channel;
    expect(hold.message).toContain("never pushed");
    execSync(hold.next[0], { env: factory.env, stdio: "pipe" });
    await factory.ok(["resume", id]);
    const { checkout } = await factory.until(id, "ready");
    expect(factory.git(["status", "--porcelain"], checkout)).toBe("");
  },
);

crewTest("a serial repository runs one channel at a time", async () => {
  await using factory = await openFactory({
    config: { serial: true },
    agent: "await go; save answer.txt right; wayari done",
  });
  const first = await factory.start("first goal");
  const second = await factory.start("second goal");
  expect(second.state).toBe("waiting");
  factory.signal("go");
  await factory.until(second.id, "ready");
  expect(factory.events(second.id, "shift-started")[0].at).toBeGreaterThan(factory.events(first.id, "gated")[0].at);
});
