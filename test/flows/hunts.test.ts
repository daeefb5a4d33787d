import { expect } from "vitest";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const files = { "export.txt": "row\n".repeat(30) };

testWith("tmux")("a loop runs only while armed, ends after two quiet passes, and becomes a proposal", async () => {
  await using factory = await openFactory({
    files,
    agent: `
      case $shift_number in
        1) wayari finding export.txt:3 'rows are dropped past the limit' --severity blocking; exit 1;;
        2) wayari finding answer.txt:1 'the answer is missing' --severity note;;
        3) wayari finding export.txt:6 'it drops every row beyond its limit' --severity blocking;;
      esac
      wayari done`,
  });
  const { id } = (await factory.ok(["loop", "start", "lost data"])).channel;
  const byHand = await factory.ok(["loop", "pass", "--finding", "export.txt:25 the header is written twice"]);
  expect(byHand.loop).toMatchObject({ quiet: 0, passes: [{ by: "a person" }] });
  expect(factory.launches()).toEqual([]);

  await factory.ok(["arm", id]);
  await factory.until(id, ({ activity }) => activity.includes("nothing new"));
  const { loop } = await factory.ok(["loop", "show"]);
  expect(loop.passes.map(({ findings }) => findings.map(({ isNew }) => isNew))).toEqual([
    [true],
    [true, true],
    [false],
    [],
  ]);
  expect((await factory.ok(["findings"])).findings.map(({ line }) => line)).toEqual([3, 25, 1]);
  for (const [verb, reason] of Object.entries({ arm: "loop-ended", ship: "never-ships", merge: "never-ships" }))
    expect((await factory.wayari([verb, id])).reason).toBe(reason);
  expect(factory.git(["branch", "--format=%(refname:short)"])).toBe("main");

  const { proposal } = await factory.ok(["propose", "--from", id]);
  expect(proposal.tickets.map(({ title }) => title.split(" ").at(-1))).toEqual(["export.txt", "answer.txt"]);

  const slow = (await factory.ok(["loop", "start", "slow paths"])).channel.id;
  const mend = async (finding) => {
    await factory.ok(["loop", "pass", "--finding", finding]);
    const { name, tickets } = (await factory.ok(["propose", "--from", slow])).proposal;
    await factory.ok(["propose", `.wayari/maps/${name}/`, "--approve"]);
    return [name, ...tickets.map(({ title }) => title.split(" ").at(-1))];
  };
  expect(await mend("export.txt:9 it sorts twice")).toEqual([slow, "export.txt"]);
  expect(await mend("answer.txt:1 it is read for each row")).toEqual([`${slow}-2`, "answer.txt"]);
  expect((await factory.wayari(["propose", "--from", slow])).reason).toBe("no-findings");
  writeFiles(factory.repo, { ".wayari/maps/Dark Mode/a.md": "# A\n", ".wayari/maps/empty/notes.txt": "" });
  expect((await factory.ok(["yari"])).proposals).toEqual(["dark-mode", id]);
  expect((await factory.ok(["propose", "dark-mode"])).proposal.tickets).toMatchObject([{ title: "A" }]);

  await factory.ok(["loop", "start", "typos"]);
  const { next } = await factory.wayari(["loop", "pass", "--finding", "export.txt:1 a typo"]);
  expect(next).toContain(`wayari loop pass ${slow} --finding 'export.txt:1 a typo'`);
  expect((await factory.ok(["loop", "stop", slow])).loop.ended).toBe("stopped");
  expect(factory.launches()).toHaveLength(4);
  expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
});

testWith("tmux", "gh")("a hunt opens one thread issue and no pull request, unless that is switched off", async () => {
  const secret = ["ghp", "Zq8".repeat(12)].join("_");
  await using factory = await openFactory({
    files,
    remote: true,
    settings: { timers: { poll: "200ms" } },
    agent: `wayari finding export.txt:2 'it logs ${secret}' --severity blocking; wayari done`,
  });
  await using github = await openGitHub(factory, { issues: {} });
  const hunt = async () => (await factory.ok(["do", "leaks for @all", "--hunt", "--wait"])).channel.id;
  const told = (id, times) => eventually(() => factory.events(id, "passes-told").length === times, factory.daemonLog);
  const id = await hunt();
  await told(id, 1);
  await factory.ok(["arm", id]);
  await told(id, 2);
  const [{ title, body }] = Object.values(github.issues);
  expect(body).toMatch(/export\.txt:2: it logs[^]*Pass 2/);
  expect(title + body).not.toContain(secret);
  expect(title).not.toContain("@all");

  factory.commit({ "wayari.json": { github: { thread: false } } });
  factory.git(["push", "--quiet", "origin", "main"]);
  await told(await hunt(), 1);
  expect(Object.values(github.issues)).toHaveLength(1);
  expect(github.pulls).toEqual([]);
});
