/** What root never meets. */

import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { envelopeOfError } from "../../src/core/envelope.ts";
import { socketPath } from "../../src/system/socket-path.ts";
import { CHECKS, eventually, writeFiles } from "../support/factory.ts";
import { CAN_BE_PLAIN, IS_ROOT, openPlainFactory } from "../support/plain-user.ts";
import { testWith } from "../support/programs.ts";

const plainTest = CAN_BE_PLAIN ? testWith("tmux") : test.skip;
/** Only root can make a file that is another user's. */
const twoUserTest = IS_ROOT ? plainTest : test.skip;

/** As Go's module cache is, with a link to a folder that must stay as it is. */
const lockedCache = (name) =>
  `test -e ${name} || { mkdir -p ${name}/mod/v1 && echo x > ${name}/mod/v1/go.mod && ln -s "$HOME/locked" ${name}/mod/link && chmod -R a-w ${name}; }`;

plainTest(
  "a goal merges under a strict umask, with an unusable TMPDIR and read-only folders in every checkout",
  async () => {
    await using factory = await openPlainFactory({
      umask: "077",
      remote: true,
      files: { ".gitignore": "modules/\nbuilt/\n" },
      config: {
        setup: lockedCache("modules"),
        checks: { ...CHECKS, build: `${lockedCache("built")}; ${lockedCache("unignored")}; rm "$(mktemp)"` },
      },
      agent: `mark user "$(id -u)"; [ $shift_number = 1 ] && save answer.txt wrong || save answer.txt right; wayari done`,
    });
    factory.sh('mkdir -m 500 "$HOME/locked"; mkdir "$HOME/shell"');
    // The daemon outlives the shell that started it, and that shell's folder.
    await factory.ok(["serve", "--detach"], { env: { TMPDIR: join(factory.home, "shell") } });
    rmSync(join(factory.home, "shell"), { recursive: true });
    factory.env.TMPDIR = join(factory.home, "locked");

    const { id } = await factory.start();
    await factory.until(id, "ready");
    expect(await factory.marked("user")).not.toBe("0");
    expect(factory.events(id, "gated").map(({ run }) => run.checks.map(({ verdict }) => verdict).join())).toEqual([
      "pass,pass,fail",
      "pass,pass,pass",
    ]);
    await factory.ok(["merge", id]);
    expect(factory.git(["show", "main:answer.txt"])).toBe("right");
    expect(await eventually(async () => (await factory.ok(["status"])).trunks[0])).toMatchObject({ verdict: "green" });
    expect(await factory.ok(["clean"])).toMatchObject({ removed: { length: 2 }, kept: [] });
    expect(readdirSync(factory.wt)).toEqual([]);
    expect(factory.git(["worktree", "list"]).split("\n")).toHaveLength(1);
    expect(statSync(factory.env.TMPDIR).mode & 0o777).toBe(0o500);
    expect(factory.events(id, "setback")).toEqual([]);
    expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
  },
);

plainTest("a folder that may not be written is named before anything is made, with a line that mends it", async () => {
  await using factory = await openPlainFactory({ agent: "exit 1" });
  factory.sh("chmod 555 ..");
  const noParent = { reason: "no-permission", next: [`sudo install -d -o "$(id -un)" ${factory.wt}`] };
  expect(await factory.wayari(["start", "fix the answer"])).toMatchObject(noParent);
  expect((await factory.wayari(["doctor"])).next).toEqual(noParent.next);
  factory.sh("chmod 755 ..; mkdir ../wt");

  for (const folder of [factory.wt, join(factory.repo, ".git/objects"), factory.data]) {
    chmodSync(folder, 0o500);
    const { reason, message, next } = await factory.wayari(["take", "fix the answer"]);
    expect([reason, message]).toEqual(["no-permission", expect.stringContaining(folder)]);
    factory.sh(next[0]);
  }
  factory.sh("mkdir -m 500 ../locked");
  const elsewhere = { env: { WAYARI_HOME: join(factory.root, "locked/data") } };
  expect((await factory.wayari(["take", "fix the answer"], elsewhere)).reason).toBe("no-permission");
  expect([factory.git(["branch", "--list", "channel/*"]), (await factory.ok(["status"])).channels]).toEqual(["", []]);
  await factory.take();
});

twoUserTest(
  "another user's repository needs the person's trust, and root's files in a checkout are named",
  async () => {
    await using factory = await openPlainFactory({
      config: {
        checks: { ...CHECKS, build: 'touch "$SIGNALS/building"; until [ -e "$SIGNALS/go" ]; do sleep 0.05; done' },
      },
      files: { ".gitignore": "volume/\n" },
    });
    execaSync("chown", ["-R", "0", factory.repo]);
    const untrusted = await factory.wayari(["take", "fix the answer"]);
    expect(untrusted.reason).toBe("no-permission");
    expect((await factory.wayari(["doctor"])).next).toContain(untrusted.next[0]);
    factory.sh(untrusted.next[0], factory.root);
    expect((await factory.wayari(["take", "fix the answer"])).next[0]).toContain("sudo chown");
    execaSync("chmod", ["-R", "g+w", factory.repo]);

    // As a container leaves them.
    const writeAsRoot = (dir) => writeFiles(dir, { "volume/data": "root's" });
    const { id, checkout } = await factory.take();
    factory.sh("echo right > answer.txt; git commit -qam Answer", checkout);
    const shipping = factory.ok(["ship", id]);
    await factory.marked("building");
    const gateCheckout = `${checkout}.gate`;
    for (const dir of [checkout, gateCheckout]) writeAsRoot(dir);
    factory.signal("go");
    await shipping;

    factory.sh("echo better > answer.txt; git commit -qam Better", checkout);
    const { hold } = (await factory.wayari(["ship", id])).data.channel;
    expect([hold.reason, hold.next[0]]).toEqual(["no-permission", `sudo rm -rf ${gateCheckout}`]);
    rmSync(gateCheckout, { recursive: true });
    await factory.ok(["resume", id]);
    await factory.until(id, "ready");
    await factory.ok(["merge", id]);
    expect(factory.git(["show", "main:answer.txt"])).toBe("better");
    expect((await factory.ok(["clean"])).kept).toEqual([
      { path: checkout, why: expect.stringContaining("sudo rm -rf") },
    ]);
    rmSync(join(checkout, "volume"), { recursive: true });
    expect((await factory.ok(["clean"])).kept).toEqual([]);
    expect(existsSync(checkout)).toBe(false);
  },
);

test("no socket goes in a folder that another user made", () => {
  // To a user of this number, the folder that the test makes is another's.
  const user = 3_000_000_000 + process.pid;
  vi.spyOn(process, "getuid").mockReturnValue(user);
  const folder = `/tmp/wayari-${user}`;
  mkdirSync(folder, { mode: 0o700 });
  onTestFinished(() => {
    vi.restoreAllMocks();
    rmSync(folder, { recursive: true });
  });
  expect(() => socketPath(`/${"long".repeat(30)}`, "daemon.sock")).toThrow(
    expect.objectContaining({
      refusal: expect.objectContaining({ reason: "no-permission", next: [`sudo rm -r ${folder}`] }),
    }),
  );
});

test.each([
  ["EACCES: permission denied, open '/a/Jo's data/daemon.lock'", "no-permission"],
  ["EPERM: operation not permitted, chmod '/a'", "no-permission"],
  ["EROFS: read-only file system, rename '/a/b' -> '/a/c'", "no-permission"],
  ["git push failed: git@host: Permission denied (publickey).", "fault"],
])("%s is a %s", (said, reason) => expect(envelopeOfError(new Error(said)).reason).toBe(reason));
