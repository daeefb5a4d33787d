import { expect } from "vitest";
import { eventually, openFactory } from "../support/factory.ts";
import { clientOf } from "../support/mcp.ts";
import { testWith } from "../support/programs.ts";

/** A pane may be closed before or after it shows the answer to `done`. */
const DONE = "echo handing in; wayari done >/dev/null 2>&1";

const SET_UP = {
  agent: `case $WAYARI_CHANNEL in fix-*) save answer.txt right; ${DONE};; *) await never;; esac`,
  reviewer: DONE,
  files: {
    ".wayari/maps/m/README.md": "A goal\n",
    ".wayari/maps/m/a.md": "# Write a\n",
    ".claude/skills/answering/SKILL.md": "---\nname: answering\ndescription: How to answer\n---\nBe right.\n",
  },
};

const TIMES_AND_SIZES = /\b\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b\d\d:\d\d\b|\b(?:\d+m )?[\d.]+(?:m?s| kB)\b/g;

/** Without what two factories that did the same things still differ in: paths, ids, times and sizes. */
function comparable(envelope, { root }) {
  const text = JSON.stringify(envelope, (key, value) => {
    if (typeof value === "number") return value > 1e12 || /ms$|bytes$|^pid$/i.test(key) ? 0 : value;
    if (typeof value !== "string") return value;
    return value
      .replaceAll(root, "<root>")
      .replace(TIMES_AND_SIZES, "<n>")
      .replace(/\b[0-9a-f]{6,64}\b/g, "<id>");
  });
  return JSON.parse(text);
}

testWith("tmux")("in twin factories, every tool does and answers what its verb does", async () => {
  await using overMcp = await openFactory(SET_UP);
  await using inTerminal = await openFactory(SET_UP);
  await using mcp = await clientOf(overMcp);
  const compared = new Set();

  async function same([verb, ...args], input, reason) {
    const [tool, command] = await Promise.all([mcp.envelope(verb, input), inTerminal.wayari([verb, ...args])]);
    expect(comparable(tool, overMcp), verb).toEqual(comparable(command, inTerminal));
    // Two refusals would be equal too.
    expect(tool, tool.message).toMatchObject(reason ? { reason } : { status: "ok" });
    compared.add(`wayari_${verb}`);
  }
  const inBoth = (act) => Promise.all([overMcp, inTerminal].map(act));
  /** What the daemon does by itself would otherwise fall before a call in one factory, and after it in the other. */
  const afterEvent = (channel, type, times = 1) =>
    inBoth(async (factory) => {
      const { id } = await factory.channel(channel);
      await eventually(() => factory.events(id, type).length === times);
    });

  await same(["lead", "other", "--agent", "scripted"], { model: "other", agent: "scripted" });
  await same(["plan", "api"], { name: "api", ceiling: null });
  await same(["init"], {});
  await same(["doctor"], {});
  await same(["feedback", "a fault", "--to", "a/b", "--print"], { title: "a fault", to: "a/b", print: true });
  await same(["connect"], {}, "no-agent");
  await same(["roles"], {});
  await same(["role", "debugger"], { name: "debugger" });
  await same(["taste"], {});
  await same(["look"], {}, "no-screens");
  await same(["gate", "--full"], { full: true });
  await same(["adopt", "elsewhere"], { channel: "elsewhere" }, "no-remote");

  await same(["do", "fix the answer", "--wait"], { goal: "fix the answer", wait: true });
  await afterEvent("fix", "shift-closed", 2);
  for (const verb of ["review", "diff", "logs", "open", "status", "cost"])
    await same([verb, "fix"], { channel: "fix" });
  await same(["graph"], {});
  await same(["merge", "fix"], { channel: "fix", confirmed_by_person: true });
  await afterEvent("fix", "trunk-gated");
  await same(["clean"], {});

  await same(["take", "mine"], { goal: "mine" });
  await inBoth(async (factory) => factory.commit({ "mine.txt": "mine\n" }, (await factory.channel("mine")).checkout));
  await same(["promote", "mine", "--as", "owning"], { channel: "mine", as: "owning" });
  await same(["ship", "mine"], { channel: "mine" });

  await same(["note", "a note", "--path", "answer.txt"], { text: "a note", path: ["answer.txt"] });
  await same(["finding", "answer.txt:1", "too short"], { path: "answer.txt:1", text: "too short" });
  await same(["findings"], {});
  await same(["atlas", "answer.txt"], { path: "answer.txt" });
  await same(["thread", "--limit", "2"], { limit: 2 });
  await same(["wayspace"], {});
  await same(["standing", "add", "lint first"], { action: "add", text: "lint first" });
  await same(["skills"], {});
  await same(["skill", "answering"], { name: "answering" });

  await same(["yari", "--hours", "1"], { hours: 1 });
  await same(["loop", "start", "leaks"], { action: "start", subject: "leaks" });
  await same(["propose", "--approve"], { approve: true, confirmed_by_person: true });
  await afterEvent("write-a", "prepared");
  await same(["say", "write-a", "in ink"], { channel: "write-a", text: "in ink" });
  await same(["kill", "write-a"], { channel: "write-a" });
  await same(["resume", "write-a"], { channel: "write-a" });
  await same(["archive", "write-a"], { channel: "write-a" });
  await same(["arm", "leaks", "--hours", "1"], { channel: "leaks", hours: 1 });
  await same(["start", "wait", "--members", "1", "--no-follow"], { goal: "wait", members: 1, no_follow: true });

  const { tools } = await mcp.client.listTools();
  expect(compared).toEqual(new Set(tools.map(({ name }) => name)));
  expect(compared.size).toBe(43);
});
