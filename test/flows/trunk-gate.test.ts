import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { Home } from "../../src/store/home.ts";
import { takeLock } from "../../src/system/lock.ts";
import { CHECKS, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

const trunkAt = (factory, commit) =>
  eventually(async () => (await factory.ok(["status"])).trunks.find((trunk) => trunk.commit === commit));

test("the trunk is gated after every merge, through a daemon's death, and is red in status until the next green", async () => {
  const tests = `case "$PWD" in */trunk.*) touch "$SIGNALS/on-trunk"; until [ -e "$SIGNALS/finish" ]; do sleep 0.05; done; ! grep -q unlucky answer.txt;; esac`;
  await using factory = await openFactory({ config: { checks: { ...CHECKS, tests } } });
  const merged = async (answer) => {
    const { id, checkout } = await factory.take();
    factory.commit({ "answer.txt": answer }, checkout);
    await factory.ok(["ship", id]);
    return (await factory.ok(["merge", id])).channel;
  };

  const first = await merged("unlucky");
  await factory.marked("on-trunk");
  expect((await factory.ok(["clean"])).removed).toHaveLength(1);
  await factory.killDaemon();
  factory.signal("finish");
  await factory.ok(["serve", "--detach"]);
  expect(await trunkAt(factory, first.head)).toMatchObject({ verdict: "red", branch: "main", repo: factory.repo });
  expect((await factory.run([])).stdout).toMatch(new RegExp(`trunk is red on tests.*${first.id}`));

  const second = await merged("right");
  expect((await trunkAt(factory, second.head)).verdict).toBe("green");
  expect((await factory.run([])).stdout).not.toContain("trunk");
  expect(factory.git(["worktree", "list"])).not.toContain("trunk.");
});

test("merges in quick succession are each gated at their own commit, so a red is pinned to the one that caused it", async () => {
  const tests = `case "$PWD" in */trunk.*) [ ! -e unlucky ];; esac`;
  await using factory = await openFactory({ config: { checks: { ...CHECKS, tests } } });
  const merges = [];
  const turn = takeLock(
    new Home(factory.data).repository({ commonDir: join(factory.repo, ".git") }, "trunk-gate.lock"),
  );
  for (const file of ["first", "second", "unlucky"]) {
    const { id, checkout } = await factory.take(file);
    factory.commit({ [file]: "" }, checkout);
    await factory.ok(["ship", id]);
    await factory.ok(["merge", id]);
    merges.push(factory.git(["rev-parse", "main"]));
  }
  turn[Symbol.dispose]();
  expect((await trunkAt(factory, merges[2])).verdict).toBe("red");
  const { entries } = await factory.ok(["thread"]);
  expect(
    entries.flatMap(({ kind, text }) => (kind === "trunk" ? /is (\w+).* at (\w{7})/.exec(text).slice(1) : [])),
  ).toEqual(["green", "green", "red"].flatMap((verdict, index) => [verdict, merges[index].slice(0, 7)]));
  expect((await factory.ok(["findings"])).findings).toMatchObject([{ path: "unlucky" }]);
});

test("a trunk is proved while the first shift works, and later checkouts get their own copy of its packages", async () => {
  await using factory = await openFactory({
    settings: { timers: { prove: "1ms" } },
    files: {
      ".gitignore": "node_modules\n",
      "package.json": { name: "app", dependencies: { helper: "file:helper-1.0.0.tgz" } },
    },
    agent: "await never",
  });
  writeFiles(factory.root, {
    "helper/package.json": { name: "helper", version: "1.0.0" },
    "helper/index.js": "original",
  });
  const npm = (...args) => execa("npm", args, { cwd: factory.repo, env: factory.env, extendEnv: false });
  await npm("pack", join(factory.root, "helper"));
  await npm("install", "--package-lock-only", "--no-audit");
  const commit = factory.commit({});

  await factory.start();
  expect((await trunkAt(factory, commit)).verdict).toBe("green");
  // From here npm cannot install: its cache is gone, and so is the package.
  writeFiles(factory.home, { ".npm": null });
  factory.commit({ "helper-1.0.0.tgz": null });

  const installed = async () => join((await factory.take()).checkout, "node_modules/helper/index.js");
  writeFileSync(await installed(), "scribbled on");
  expect(readFileSync(await installed(), "utf8")).toBe("original");
  expect(existsSync(join(factory.repo, "node_modules"))).toBe(false);
});

test("a gate by hand waits for a serial repository's shift, and on the trunk its verdict reaches status", async () => {
  await using factory = await openFactory({
    config: { serial: true },
    files: { "answer.txt": "wrong" },
    agent: "await never",
  });
  const { id } = await factory.start();
  const gating = factory.run(["gate", "--trunk"]);
  let said = "";
  gating.stderr.on("data", (text) => (said += text));
  await eventually(() => said.includes(`Waiting for the shift in ${id}`));
  await factory.ok(["kill", id]);
  expect((await gating).exitCode).toBe(1);
  expect((await factory.ok(["status"])).trunks).toMatchObject([{ verdict: "red" }]);
});
