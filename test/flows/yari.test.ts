import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openClaudeFactory } from "../support/claude.ts";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { bash, openModelServer } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";
import { exec, openCodexFactory, openResponsesServer } from "../support/responses-server.ts";

const CHART = `wayari map - <<'MAP'
name: letters
goal: Write the letters
tickets:
  - { id: c, title: Write c, after: [a, b] }
  - { id: a, title: Write a }
  - { id: b, title: Write b }
MAP`;

testWith(
  "tmux",
  "claude",
  "openssl",
)("the real Yari turns a goal into a stack that merges in order", async () => {
  using models = await openModelServer([
    bash("touch astray"),
    bash("wayari start 'write a'"),
    bash(CHART),
    bash("wayari done --summary 'Three tickets wait for you.'"),
    "Done.",
    bash("wayari status"),
    "Still here.",
  ]);
  const builder =
    "l=$(echo $WAYARI_CHANNEL | cut -c7); [ $WAYARI_SEAT = builder ] && { ls > $l.txt; git add $l.txt; git commit -qm $l; }; wayari done";
  await using factory = await openClaudeFactory(models, {
    settings: { agents: { sh: { command: ["sh", "-c", builder] } } },
  });
  const first = await factory.wayari(["yari", "write three letters"]);
  expect(first).toMatchObject({ message: "Three tickets wait for you.", next: ["wayari propose letters"] });
  const general = first.data.channel.id;
  await eventually(() => factory.events(general, "shift-idle").length > 0);
  await factory.killDaemon();
  expect((await factory.wayari(["yari", "are you there?"])).message).toBe("Still here.");
  expect(models.sessions).toHaveLength(1);
  const { results } = models.sessions[0].requests[6];
  expect(results.map(({ failed }) => failed)).toEqual([true, true, false, false, false]);
  expect(results[1].text).toContain("only proposes");
  expect(factory.events(general, "shift-reminded")).toEqual([]);

  await factory.ok(["lead", "script", "--agent", "sh"]);
  const folder = join(factory.repo, ".wayari/maps/letters");
  const page = readFileSync(join(folder, "c.md"), "utf8");
  writeFiles(folder, { "c.md": page.replace("---\n", "---\nroles: nobody\n") });
  expect((await factory.wayari(["propose", "--approve"])).message).toMatch(/ticket c: No role is named "nobody"/);
  expect((await factory.ok(["status"])).channels).toHaveLength(1);
  writeFiles(folder, { "c.md": `\uFEFF${page}\nIn ink.\n`.replaceAll("\n", "\r\n") });
  const { channels } = await factory.ok(["propose", "--approve"]);
  expect(channels.map(({ goal }) => goal.split("\n\nThis")[0])).toEqual(["Write a", "Write b", "Write c\n\nIn ink."]);
  expect(channels.map(({ id }) => id.slice(0, -7))).toEqual(["write-a", "write-b", "write-c"]);
  expect(channels.map(({ id }) => factory.events(id, "opened")[0].staffing)).toEqual([null, null, null]);
  expect((await factory.ok(["propose", "letters", "--approve"])).channels.map(({ id }) => id)).toEqual(
    channels.map(({ id }) => id),
  );

  for (const { id } of channels) await factory.ok(["arm", id]);
  await factory.until(channels[2].id, "ready");
  expect((await factory.wayari(["merge", channels[2].id])).status).toBe("action_required");
  for (const { id } of channels) await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:c.txt"])).toMatch(/^a\.txt$[^]*^b\.txt$/m);
});

testWith("tmux")("Yari starts only within his hours, and a new session is briefed from the record", async () => {
  await using factory = await openFactory({
    agent: `
      [ $WAYARI_SEAT = yari ] || await never
      cp "$WAYARI_TASK" "$SIGNALS/task"
      wayari done --summary "$(wayari start 'fix the answer' --hours 9 --json) $(wayari yari --hours 9 --json) $(wayari propose --approve --json)"`,
  });
  const ask = async (words) =>
    [...(await factory.ok(["yari", words])).answer.matchAll(/"reason":"(.*?)"/g)].map(([, reason]) => reason);
  expect((await factory.ok(["yari"])).channel).toBeNull();
  expect(await ask("my first wish")).toEqual(["no-authority", "not-yours", "not-yours"]);
  const { authority, channel } = await factory.ok(["yari", "--hours", "1"]);
  await eventually(() => factory.events(channel.id, "shift-closed").length === 1);
  expect((await ask("go on"))[0]).toBe("started");
  expect(await factory.marked("task")).toMatch(/talk so far[^]*my first wish[^]*says now[^]*go on/);
  expect((await factory.ok(["yari"])).started).toMatchObject([{ allowance: { until: authority.until } }]);
  await factory.ok(["yari", "--withdraw"]);
  expect((await ask("once more"))[0]).toBe("no-authority");
  expect(factory.daemonLog()).not.toMatch(/^\d{4}-/m);
});

testWith("codex")("on Codex, Yari reads from inside the sandbox and keeps to his money", async () => {
  const hunt = "wayari start 'find leaks' --hunt --limit 3";
  using models = await openResponsesServer(
    [
      exec(`wayari status && wayari atlas answer.txt && ${hunt} && ${hunt} && wayari start 'mend it' --limit 3`),
      "A hunt is out.",
    ],
    [exec("wayari finding answer.txt:1 'no answer' --severity note; wayari done")],
  );
  await using factory = await openCodexFactory(models);
  await factory.ok(["plan", "api"]);
  const { started, answer } = await factory.ok(["yari", "--limit", "5", "look for leaks"]);
  expect(answer).toBe("A hunt is out.");
  expect(models.sessions[0].requests[1].results[0].text).toMatch(/yari on gpt[^]*already open[^]*only \$2\.00 left/);
  expect(started).toMatchObject([{ allowance: { cap: { amount: 3 } } }]);
  await factory.until(started[0].id, ({ activity }) => activity.includes("1 finding"));
});
