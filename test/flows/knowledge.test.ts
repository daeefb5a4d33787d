import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CHECKS, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux");

test("a channel is briefed from what is known, and what it proves is kept", async () => {
  await using factory = await openFactory({
    files: {
      ".prettierrc": "semi: false\n",
      ".claude/skills/on-red-tests/SKILL.md":
        "\uFEFF---\r\ndescription: When the tests are red\r\n---\r\nThe trunk's advice.\r\n",
      ".claude/skills/on-red-build/SKILL.md": "Advice for another check.\n",
      ".claude/skills/broken/SKILL.md": "---\nname: broken\n",
    },
    agent: `mark "task-$shift_number" "$(cat "$WAYARI_TASK")"; mark skills "$(wayari skills)"
      if [ $shift_number = 1 ]; then
        save .claude/skills/on-red-tests/SKILL.md "The branch's advice."; save .wayari/standing.md "The branch's order."; save answer.txt wrong
      else git rm -q .wayari/standing.md; save answer.txt right; fi
      wayari done --summary "A model's own words" --doubt "It may be 42"`,
  });
  writeFiles(factory.home, { ".claude/skills/mine/SKILL.md": "My own skill.\n" });
  await factory.ok(["standing", "add", "run the linter first"]);
  await factory.ok(["standing", "add", "never on a Friday"]);
  expect((await factory.ok(["standing", "remove", "friday"])).orders).toEqual(["run the linter first"]);
  await factory.ok(["note", "staging replays webhooks", "--path", "docs/webhooks.md"]);

  const { id, head } = (await factory.ok(["do", "fix the answer", "--wait"])).channel;
  const tasks = [await factory.marked("task-1"), await factory.marked("task-2")];
  expect(tasks[1]).toMatch(/expected the right answer[^]*The trunk's advice/);
  expect(tasks.join()).not.toMatch(/branch's (?:advice|order)|another check/);
  const builders = factory.events(id, "shift-started").filter(({ start }) => start.seat === "builder");
  for (const [index, { start }] of builders.entries()) {
    expect(tasks[index]).toContain("run the linter first");
    expect({ draw: start.slice, names: tasks[index].includes("- answer.txt") }).toBeOneOf([
      { draw: "given", names: true },
      { draw: "withheld", names: false },
    ]);
  }
  expect(await factory.marked("skills")).toMatch(/broken +repository +BROKEN.*\nmine +home +My own skill/);
  expect((await factory.run(["skill", "on-red-build"])).stdout).toBe("Advice for another check.");

  const { entries } = await factory.ok(["wayspace"]);
  expect(entries).toMatchObject([
    ...Object.entries(CHECKS).map(([check, command]) => ({ kind: "command", check, command, commit: head, shift: 2 })),
    {
      kind: "fix",
      check: "tests",
      failure: "expected the right answer",
      diff: expect.stringContaining("-wrong\n+right"),
      commit: head,
    },
    { kind: "convention", source: ".prettierrc", setting: "semi: false" },
  ]);
  expect((await factory.ok(["atlas", "answer.txt"])).unmended).toEqual([]);
  expect(JSON.stringify(entries)).not.toContain("own words");
  expect((await factory.ok(["atlas", "--for", "the answer is off again"])).slice).toMatch(
    /- answer.txt[^]*tests failed with "expected the right answer"[^]*semi: false/,
  );
  expect((await factory.wayari(["wayspace", "--effect"])).message).toContain("too little to tell");

  await factory.ok(["promote", id, "--as", "wrong-answers"]);
  const { readyHead } = await factory.until(id, (channel) => channel.state === "ready" && channel.readyHead !== head);
  expect(factory.events(id, "gated").at(-1).run.head).toBe(readyHead);
  await factory.ok(["merge", id, "--head", readyHead]);
  expect(readFileSync(join(factory.repo, ".claude/skills/wrong-answers/SKILL.md"), "utf8")).toMatch(
    /## The goal[^]*fix the answer[^]*It may be 42[^]*expected the right answer[^]*## Do this next time\n$/,
  );

  const thread = async (...flags) =>
    (await factory.ok(["thread", ...flags])).entries.map(({ text }) => text).join("\n");
  expect(await thread("--since", "2d")).toMatch(
    /^staging replays webhooks\nopened: fix the answer\n[^]*red on tests[^]*green[^]*pull request ready[^]*merged into main/,
  );
  expect(await thread("--about", "docs/")).toBe("staging replays webhooks");
  expect(await thread("--about", "answer.txt")).toMatch(/^opened: fix the answer/);
  expect(await thread("--since", "2999-01-01")).toBe("");
  expect((await thread("--limit", "2")).split("\n")).toHaveLength(2);
  expect(await factory.wayari(["thread", "--since", "2"])).toMatchObject({ status: "error", reason: "usage" });
});

test("a red gate marks its paths, and a red trunk pins findings to the merged ones until it is green again", async () => {
  const tests = 'case "$PWD" in */trunk.*) ! grep -q unlucky answer.txt;; esac';
  await using factory = await openFactory({ config: { checks: { ...CHECKS, tests } } });
  const abandoned = await factory.take();
  // More than a journal keeps of a change, and all before the one that matters.
  const many = Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`a/${index}`, ""]));
  factory.commit({ ...many, "answer.txt": "" }, abandoned.checkout);
  await factory.wayari(["ship", abandoned.id]);
  const marked = async (path) => (await factory.ok(["atlas", path])).unmended;
  expect(await marked("answer.txt")).toMatchObject([{ check: "build", channel: abandoned.id }]);
  expect(await marked("wayari.json")).toEqual([]);
  const about = async (path) => (await factory.ok(["thread", "--about", path])).entries;
  expect((await about("answer.txt"))[0]).toMatchObject({ kind: "channel", channel: abandoned.id });
  expect(await about("answer.*")).toEqual([]);
  const merge = async (answer) => {
    const { id, checkout } = await factory.take();
    factory.commit({ ...many, "answer.txt": answer }, checkout);
    await factory.ok(["ship", id]);
    await factory.ok(["merge", id]);
    await eventually(() => factory.events(id, "trunk-gated").length > 0);
    return factory.ok(["findings"]);
  };
  const red = await merge("unlucky");
  expect(red.findings).toHaveLength(251);
  expect(red.findings.at(-1)).toMatchObject({ path: "answer.txt", severity: "blocking", by: "the trunk's gate" });
  expect(red.verdicts.map(({ text }) => text)).toEqual([
    expect.stringContaining("trunk is red"),
    expect.stringContaining("green"),
    expect.stringContaining("red on build"),
  ]);
  expect((await merge("right")).findings).toEqual([]);
});
