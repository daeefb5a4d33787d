import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { launchdPlist, systemdUnit } from "../../src/core/install/service-files.ts";
import { installCopy } from "../support/copies.ts";
import { BIN, isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const ODD = `/a b/100%h $HOME \${x} "q" 'r' \\n <&>;日本`;
const PLAN = { name: "wayari", command: [ODD, "serve"], env: { WAYARI_HOME: ODD }, log: `${ODD}/log` };
const READ_PLIST = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
const parsePlist = (input) => JSON.parse(execFileSync("python3", ["-c", READ_PLIST], { input }));

testWith("python3")("a plist parser reads back every path of the launchd job, and the app's own plists", () => {
  expect(parsePlist(launchdPlist(PLAN, "Aqua"))).toMatchObject({
    ProgramArguments: PLAN.command,
    EnvironmentVariables: PLAN.env,
    StandardErrorPath: PLAN.log,
    KeepAlive: { SuccessfulExit: false },
    AbandonProcessGroup: true,
  });
  const packaged = (name) => parsePlist(readFileSync(join(BIN, "../../packaging/mac", name)));
  expect(existsSync(join(BIN, "../../packaging/mac", packaged("Info.plist").CFBundleExecutable))).toBe(true);
  expect(packaged("entitlements.plist")["com.apple.security.cs.allow-jit"]).toBe(true);
});

testWith("systemd-analyze")("systemd finds no fault in the unit, and leaves the daemon's children alone", async () => {
  await using factory = await openFactory();
  writeFiles(factory.root, { "wayari.service": systemdUnit(PLAN) });
  const verify = (env) =>
    execa("systemd-analyze", ["--user", "verify", join(factory.root, "wayari.service")], {
      env: { ...factory.env, XDG_RUNTIME_DIR: factory.root, ...env },
      extendEnv: false,
      all: true,
    });
  expect((await verify()).all).toBe("");
  const { all } = await verify({ SYSTEMD_LOG_LEVEL: "debug" });
  expect(all).toContain("KillMode: process");
  expect(all).toContain(`Environment: WAYARI_HOME=${ODD}\n`);
  expect(() => systemdUnit({ ...PLAN, log: "/a\nExecStartPre=/bin/false" })).toThrow("control character");
});

/** launchd exists only on a Mac, and there a test must not register with it. This one runs what the plist says. */
const LAUNCHCTL = `#!/usr/bin/env python3
import os, plistlib, shutil, subprocess, sys
signals = os.environ["SIGNALS"]
print(sys.argv[1], file=open(signals + "/launchctl", "a"))
loaded = signals + "/loaded.plist"
leaving = signals + "/leaving.plist"
if sys.argv[1] == "bootstrap":
    if os.path.exists(loaded) or os.path.exists(leaving): sys.exit("Bootstrap failed: 5: Input/output error")
    shutil.copy(sys.argv[3], loaded)
elif sys.argv[1] == "bootout":
    os.rename(loaded, leaving)
elif sys.argv[1] == "print" and "/local." in sys.argv[2]:
    # bootout returns before the job has left.
    if os.path.exists(leaving): os.remove(leaving)
    elif not os.path.exists(loaded): sys.exit(113)
elif sys.argv[1] == "kickstart":
    job = plistlib.load(open(loaded, "rb"))
    log = open(job["StandardErrorPath"], "a")
    env = dict(job["EnvironmentVariables"], HOME=os.environ["HOME"], SHELL="/bin/sh")
    subprocess.Popen(job["ProgramArguments"], env=env, stdout=log, stderr=log, start_new_session=True)
`;

testWith("tmux", "python3")("a service takes over from a daemon, follows an upgrade, and is removed", async () => {
  await using factory = await openFactory({
    without: ["systemctl", "loginctl", "launchctl"],
    agent: "mark working; await go; save answer.txt right; wayari done",
  });
  const older = installCopy(factory, "older", { build: { id: "older", builtAt: 0 } });
  const { id } = (await older.wayari(["start", "fix the answer"])).data.channel;
  await factory.marked("working");
  const first = (await factory.ok(["status"])).daemon.pid;
  expect(await older.wayari(["serve", "--install"])).toMatchObject({ reason: "no-service-manager" });
  expect(isRunning(first)).toBe(true);

  writeFileSync(join(factory.env.PATH, "launchctl"), LAUNCHCTL, { mode: 0o755 });
  const { data } = await older.wayari(["serve", "--install"], { GH_TOKEN: "not-for-a-file" });
  const job = () => parsePlist(readFileSync(data.service.file));
  expect(data.service.file).toBe(join(factory.home, "Library/LaunchAgents/local.wayari.plist"));
  expect(job().ProgramArguments).toContain(older.bin);
  expect(JSON.stringify(job())).not.toContain("not-for-a-file");
  expect(data.pid).not.toBe(first);
  // A service manager restarts a job that fails.
  expect(await older.wayari(["serve", "--supervised"])).toMatchObject({ status: "ok", data: { pid: data.pid } });

  const { pid } = await factory.ok(["serve", "--detach"]);
  expect(job().ProgramArguments).toContain(BIN);
  expect(execFileSync("ps", ["-ww", "-o", "args=", "-p", pid], { encoding: "utf8" })).toContain(`${BIN} serve --super`);

  await factory.ok(["serve", "--uninstall"]);
  expect(existsSync(data.service.file)).toBe(false);
  expect(await factory.marked("launchctl")).toMatch(/bootout\nprint\nprint$/);
  factory.signal("go");
  await factory.until(id, "ready");
  expect(factory.launches()).toHaveLength(1);
});
