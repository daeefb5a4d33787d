import { expect } from "vitest";
import { openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

test("a next command neither guesses, nor undoes what was just done, nor repeats what failed", async () => {
  await using factory = await openFactory({ agent: 'wayari ask "which colour?"; await never' });
  const next = async (args, options?) => (await factory.wayari(args, options)).next;
  expect(await next(["thread"], { cwd: factory.home })).toEqual(["cd <your repository>"]);
  // A subscriber who pasted `plan api` would be billed by key.
  for (const args of [["plan"], ["start", "fix the answer", "--limit", "5"]])
    expect((await next(args))[0]).toBe("wayari plan <your plan>");
  expect(await next(["finding", ".", "too big"])).toEqual(["wayari findings"]);
  for (const args of [
    ["thread", "--since", "2027-02-31"],
    ["atlas", "--failure", "boom"],
  ])
    expect(await factory.wayari(args)).toMatchObject({ reason: "usage" });

  const { id } = await factory.start();
  await factory.until(id, ({ activity }) => activity.includes("which colour?"));
  await factory.ok(["say", id, "blue"]);
  expect((await factory.ok(["thread"])).entries.slice(-2).map(({ text }) => text)).toEqual([
    "shift 1 asked: which colour?",
    "a person said: blue",
  ]);
  await factory.until(id, "building");
  await factory.ok(["stop"]);
  expect(await next(["status"])).toEqual(["wayari serve --detach"]);

  writeFiles(factory.data, { "roles.json": "{" });
  expect(await next(["roles"])).toEqual([expect.stringMatching(/EDITOR.*roles\.json/)]);
});

test("after a kill, the next command keeps the channel's clock", async () => {
  await using factory = await openFactory({ agent: "save answer.txt wrong; mark saved; await never" });
  const { id, allowance } = await factory.start("fix the answer", "--hours", "1");
  await factory.marked("saved");
  expect((await factory.wayari(["kill", id])).next).toEqual([`wayari resume ${id}`]);
  // A red gate by hand leaves it neither stopped nor armed.
  await factory.wayari(["ship", id]);
  expect(await factory.channel(id)).toMatchObject({
    activity: expect.stringContaining("a red gate"),
    next: [`wayari resume ${id}`],
  });
  expect((await factory.ok(["resume", id])).channel).toMatchObject({ state: "building", allowance });
});
