import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installCopy } from "../support/copies.ts";
import { eventually, isRunning, openFactory } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

testWith("tmux")("a newer command replaces an older daemon, once, and its shifts never notice", async () => {
  await using factory = await openFactory({
    agent: `mark "pid-$WAYARI_CHANNEL" $$; await go; save answer.txt right; wayari done`,
  });
  const older = installCopy(factory, "older", { build: null });
  const daemon = async () => (await factory.ok(["status"])).daemon.pid;
  const { id } = (await older.wayari(["start", "fix the answer", "--hours", "1"])).data.channel;
  const agent = Number(await factory.marked(`pid-${id}`));
  const wardenLock = () => statSync(join(factory.data, "warden.lock"), { throwIfNoEntry: false })?.ino;
  const [oldDaemon, oldWarden] = [await daemon(), wardenLock()];
  expect(isRunning(oldDaemon), "a read replaces nothing").toBe(true);
  expect((await factory.wayari(["doctor"])).data.questions).toContainEqual(
    expect.objectContaining({ name: "daemon", verdict: "note", fix: ["wayari serve --detach"] }),
  );

  const [{ pid }] = await Promise.all([
    factory.ok(["serve", "--detach"]),
    factory.ok(["note", "one"]),
    factory.ok(["note", "two"]),
  ]);
  expect(pid).not.toBe(oldDaemon);
  await eventually(() => !isRunning(oldDaemon) && (wardenLock() ?? oldWarden) !== oldWarden);
  expect(await older.wayari(["note", "from the older command"])).toMatchObject({ status: "ok" });
  expect(await daemon()).toBe(pid);

  const oldDock = (await older.wayari(["dock", "--print"])).data;
  const dock = await factory.ok(["dock", "--print"]);
  expect([dock.pid === oldDock.pid, dock.port]).toEqual([false, oldDock.port]);

  expect(isRunning(agent)).toBe(true);
  factory.signal("go");
  await factory.until(id, "ready");
  expect(factory.launches()).toHaveLength(1);
});

/** What another version's files are to a running process: none of the names that it knows is there. */
function renameChunks(dist) {
  const chunks = readdirSync(dist).filter((name) => name.endsWith(".js") && name !== "main.js");
  const anyChunk = new RegExp(`(?<=["/])(?:${chunks.join("|")})(?=["\`])`, "g");
  for (const name of [...chunks, "main.js"]) {
    const source = readFileSync(join(dist, name), "utf8").replace(anyChunk, "next-$&");
    rmSync(join(dist, name));
    writeFileSync(join(dist, name === "main.js" ? name : `next-${name}`), source);
  }
}

testWith("tmux")("a night goes on whole when its copy is installed over, or moved", async () => {
  await using factory = await openFactory({
    agent: `mark "at-$WAYARI_CHANNEL" work; await "go-$WAYARI_CHANNEL"; save answer.txt right; wayari done`,
  });
  const copy = installCopy(factory, "copy");
  const begin = async (goal) => {
    const { id } = (await copy.wayari(["start", goal])).data.channel;
    await factory.marked(`at-${id}`);
    return id;
  };
  const finish = async (id) => {
    factory.signal(`go-${id}`);
    await factory.until(id, "ready");
    expect((await factory.wayari(["review", id])).message).toContain("Reviewed by");
  };
  const [first, second] = [await begin("fix the answer"), await begin("mend the answer")];

  renameChunks(join(copy.root, "dist"));
  await finish(first);

  renameSync(copy.root, `${copy.root}-moved`);
  await factory.ok(["note", "a verb that writes"]);
  await finish(second);
  expect(factory.launches()).toHaveLength(2);
});

test("a copy that was linked and never built says how to build it", async () => {
  await using factory = await openFactory();
  const copy = installCopy(factory, "copy");
  rmSync(join(copy.root, "dist"), { recursive: true });
  expect(await copy.run(["status"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("npm start") });
});
