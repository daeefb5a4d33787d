/** The factories that every verb is timed on. The large one's past is made of copies of a real channel's journal. */

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { CHECKS, eventually, openFactory } from "../../test/support/factory.ts";
import { LINK_PACKAGES } from "../../test/support/screens.ts";
import { write, writeSources } from "../sources.mjs";

export const SIZES = {
  small: { repositories: 1, channels: 0, live: 0, events: 0, files: 20 },
  medium: { repositories: 10, channels: 200, live: 20, events: 500, files: 4545 },
  large: { repositories: 10, channels: 2000, live: 20, events: 500, files: 45_455 },
};

const AGENT = `
case "$WAYARI_SEAT $WAYARI_CHANNEL" in
yari*) wayari done --summary Noted; exec cat ;;
hunter*) wayari done ;;
*stays*) exec cat ;;
*red*) [ $shift_number = 1 ] && save answer.txt wrong || save answer.txt "right $WAYARI_CHANNEL"; wayari done ;;
*) save "$WAYARI_CHANNEL.txt" right; wayari done --summary 'Added the file in 1 commit.' ;;
esac`;

/** A copy of a channel's events under another name and time, filled up with the turns and words of a long shift. */
function copied(events, { id, repo, began, length }, original) {
  const launch = events.findIndex(({ type }) => type === "shift-launched") + 1;
  const filler = Array.from({ length: length - events.length }, (_, index) =>
    index % 25
      ? { type: index % 2 ? "shift-idle" : "shift-working", shift: 1 }
      : { type: "said", text: `Also mind case ${index}.` },
  );
  return [...events.slice(0, launch), ...filler, ...events.slice(launch)]
    .map((event, index) => `${JSON.stringify({ ...event, at: began + index * 1000 })}\n`)
    .join("")
    .replaceAll(original.id, id)
    .replaceAll(original.repo, repo);
}

function addPast(factory, size, id) {
  const lines = readFileSync(join(factory.data, "channels", id, "journal.jsonl"), "utf8")
    .trim()
    .split("\n");
  const merged = lines.map((line) => JSON.parse(line));
  const stopped = [...merged.slice(0, merged.findIndex(({ type }) => type === "readied") + 1), { type: "killed" }];
  const repos = Array.from({ length: size.repositories }, (_, index) => factory.repo + (index || ""));
  for (const repo of repos.slice(1)) {
    mkdirSync(repo);
    factory.git(["init", "--quiet", "--initial-branch=main"], repo);
    factory.commit({ "answer.txt": "none yet", "wayari.json": { checks: CHECKS } }, repo);
  }
  for (let number = 0; number < size.channels; number += 1) {
    const copy = {
      id: `past-${number}`,
      repo: repos[number % repos.length],
      began: Date.now() - (number + 1) * 14_400_000,
      length: size.events,
    };
    const events = number < size.live ? stopped : [...merged, { type: "cleaned" }];
    write(join(factory.data, "channels", copy.id, "journal.jsonl"), copied(events, copy, { id, repo: factory.repo }));
  }
}

/**
 * With one channel that has merged, and one, `ready`, that waits for its merge. `elsewhere` is another machine, and
 * `clone` this one's copy of its repository.
 */
export async function openSizedFactory(size) {
  const skill = "---\nname: deploy\ndescription: How to deploy\n---\nRun it.\n";
  const factory = await openFactory({
    agent: AGENT,
    config: { screens: { site: { dir: "site", routes: { home: "/" } } } },
    files: {
      ".claude/skills/deploy/SKILL.md": skill,
      "site/index.html": "<h1>Home</h1>",
      ".gitignore": "node_modules",
    },
    settings: { timers: { tick: "10s" } },
  });
  mkdirSync(join(factory.root, "bin"));
  factory.env.PATH += `:${join(factory.root, "bin")}`;
  factory.env.TMPDIR = factory.root;
  spawnSync("sh", ["-c", LINK_PACKAGES], { cwd: factory.repo });
  const { id } = await factory.start("red first");
  await factory.until(id, "ready");
  await factory.ok(["merge", id]);
  await eventually(() => factory.events(id).some(({ type }) => type.startsWith("trunk")));
  await factory.ok(["stop"]);
  addPast(factory, size, id);
  writeSources(factory.repo, size.files);
  factory.commit({});
  const ready = await factory.until((await factory.start("a change to read")).id, "ready");
  const elsewhere = await openFactory({ remote: true, agent: AGENT });
  const clone = join(factory.root, "clone");
  factory.git(["clone", "--quiet", elsewhere.origin, clone]);
  const { tmux: socket } = await factory.ok(["status"]);
  return {
    ...factory,
    ready: ready.id,
    elsewhere,
    clone,
    tmux: (...words) => spawnSync("tmux", ["-S", socket, ...words]),
    async [Symbol.asyncDispose]() {
      // Removing two million files is mostly waiting for the disk, which goes faster side by side.
      const script = "find bare wt -mindepth 1 -maxdepth 1 -print0 | xargs -0 -n 1 -P 16 rm -rf";
      await execa("sh", ["-c", script], { cwd: factory.root, reject: false });
      await Promise.all([factory, elsewhere].map((one) => one[Symbol.asyncDispose]()));
    },
  };
}
