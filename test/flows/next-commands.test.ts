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
