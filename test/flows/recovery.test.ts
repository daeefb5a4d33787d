import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { eventually, isRunning, openFactory } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "ps");

const outcomes = (factory, id) => factory.events(id, "shift-ended").map(({ outcome }) => outcome.kind);

test("kill, clean and doctor --fix touch no agent outside the channel, whatever its session is called", async () => {
  const agent = `mark "pid-$WAYARI_CHANNEL" $$; read -r line; mark "typed-$$" "$line"`;
  await using factory = await openFactory({ agent });
  await using other = await openFactory({ agent });
  const [first, second, elsewhere] = [
    await factory.start("same"),
    await factory.start("same"),
    await other.start("same"),
  ];
  const outside = spawn("sh", [join(factory.root, "agent.sh")], { env: { ...factory.env, WAYARI_CHANNEL: "outside" } });
  onTestFinished(() => void outside.kill());
  const spared = [
    [factory, await factory.marked("pid-outside")],
    [factory, await factory.marked(`pid-${second.id}`)],
    [other, await other.marked(`pid-${elsewhere.id}`)],
  ];

  // With the first session gone, tmux would take its name as a prefix of this one.
  const tmux = async (...args) => (await execa("tmux", ["-S", (await factory.ok(["status"])).tmux, ...args])).stdout;
  const session = `${first.id}_builder-1_1`;
  await factory.ok(["stop"]);
  await tmux("new-session", "-d", "-s", `${session}0`, "sleep 600");
  await tmux("kill-session", "-t", `=${session}`);
  await factory.ok(["kill", first.id]);
  await factory.ok(["serve", "--detach"]);
  await factory.ok(["clean"]);
  await factory.wayari(["doctor", "--fix"]);

  expect(await tmux("list-sessions", "-F", "#S")).toContain(`${session}0`);
  for (const [owner, pid] of spared) {
    expect(isRunning(pid)).toBe(true);
    expect(existsSync(join(owner.env.SIGNALS, `typed-${pid}`))).toBe(false);
  }
});

test("with the daemon, tmux and its socket gone, each member gets exactly one fresh shift on its own edits", async () => {
  await using factory = await openFactory({
    agent: `[ -e "$WAYARI_MEMBER.txt" ] && mark "found-$WAYARI_MEMBER" "$(cat "$WAYARI_MEMBER.txt")"
      echo "by shift $shift_number" > "$WAYARI_MEMBER.txt"; mark "edited-$shift_number"; await never`,
  });
  const { id } = await factory.start("fix the answer", "--members", "2");
  for (const shift of [1, 2]) await factory.marked(`edited-${shift}`);
  // A launch that was never recorded is made again, and is not a lost shift.
  await eventually(() => factory.events(id, "shift-launched").length === 2);
  const { tmux } = await factory.ok(["status"]);
  await factory.killDaemon();
  await execa("tmux", ["-S", tmux, "kill-server"]);
  rmSync(tmux, { force: true });
  expect(existsSync(join(factory.data, "daemon.lock"))).toBe(true);
  expect((await factory.channel(id)).state).toBe("waiting");

  await factory.ok(["serve", "--detach"]);
  for (const shift of [1, 2]) expect(await factory.marked(`found-builder-${shift}`)).toBe(`by shift ${shift}`);
  await factory.ok(["kill", id]);
  await factory.ok(["archive", id]);
  expect(outcomes(factory, id)).toEqual(["lost", "lost"]);
  expect(factory.launches()).toHaveLength(4);
});

test("a warden that is killed is replaced, and a remote that refuses holds nothing and is tried again", async () => {
  await using factory = await openFactory({
    remote: true,
    settings: { timers: { push: "400ms" } },
    agent: "save answer.txt right; await never",
  });
  factory.addHooks(
    ["pre-receive"],
    '[ -e "$SIGNALS/accept" ] || { echo "closed for the night"; exit 1; }',
    factory.origin,
  );
  const { id, members } = await factory.start("fix the answer", "--hours", "1");
  const { pid } = (await factory.ok(["status"])).daemon;
  const warden = () =>
    new RegExp(`^ *(\\d+) +${pid} .*--warden`, "m").exec(execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,args="]))?.[1];
  const first = await eventually(warden);
  process.kill(Number(first), "SIGKILL");
  const second = await eventually(() => warden() !== first && warden());

  await eventually(() => factory.events(id, "push-failed").length > 0);
  for (const args of [["status"], ["status", id]])
    expect((await factory.run(args)).stdout).toMatch(
      /building[^]*closed for the night[^]*git -C \S+ push --dry-run origin/,
    );
  factory.signal("accept");
  await eventually(() => factory.git(["log", "--all", "--format=%s"], factory.origin).includes("Write answer.txt"));
  expect(factory.git(["show", `${members[0].branch}:answer.txt`], factory.origin)).toBe("right");
  await factory.ok(["kill", id]);
  await eventually(() => !isRunning(second));
});

// A limit of zero on file size fails the daemon's writes, and those of all that it runs, as a full disk does.
test.skipIf(process.platform !== "linux")(
  "while nothing can be written, kill still ends agents and no work is lost",
  async () => {
    await using factory = await openFactory({
      // The limit also sends a signal, which a full disk does not.
      env: { NODE_OPTIONS: "--import=data:text/javascript,process.on('SIGXFSZ',()=>{})" },
      agent: `case $WAYARI_CHANNEL in
      finish*) save answer.txt right; mark saved; await go; exec wayari done ;;
      *) [ $shift_number = 1 ] && echo draft > draft.txt; mark pid $$; await never ;; esac`,
    });
    const [finishing, stopping] = [await factory.start("finish it"), await factory.start("stop it")];
    const [agent] = await Promise.all([factory.marked("pid"), factory.marked("saved")]);
    const { pid } = (await factory.ok(["status"])).daemon;
    const limitFiles = (bytes) => execa("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
    await limitFiles(0);

    factory.signal("go");
    expect(await factory.wayari(["kill", stopping.id])).toMatchObject({ reason: "not-recorded" });
    expect(isRunning(agent)).toBe(false);
    await eventually(() =>
      execFileSync("ls", [join(factory.data, "channels", finishing.id, "shifts/1/inbox")]).includes(".taken"),
    );
    expect(outcomes(factory, finishing.id)).toEqual([]);

    await limitFiles("unlimited");
    await factory.until(finishing.id, "ready");
    expect(outcomes(factory, finishing.id)).toEqual(["done"]);
    await factory.ok(["kill", stopping.id]);
    expect(readFileSync(join(stopping.members[0].worktree, "draft.txt"), "utf8")).toBe("draft\n");
    expect((await factory.ok(["status"])).daemon).toEqual({ pid });
  },
);
