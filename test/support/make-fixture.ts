/**
 * `npm run fixture`: keeps what this build stores, and what it answers about that, for test/flows/stored.test.ts.
 *
 * Add a step here for each new thing that is stored. That test goes on with the channels `ready`, `held` and `write-a`.
 */

import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fingerprint } from "../../src/system/fingerprint.ts";
import { CHECKS, eventually, openFactory, writeFiles } from "./factory.ts";
import { openGitHub } from "./github.ts";

const PROJECT = join(import.meta.dirname, "../..");
const NAME = process.env.FIXTURE ?? JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8")).version;
const OUT = join(PROJECT, "test/fixtures", NAME);

/** What belongs to a process or a checkout, and what is too large to keep. */
const LEFT_OUT =
  /(?:^|\/)(?:shifts|gates|trunk-gates|guard|claims|slots|gate-queue|bytecode|atlas-\d+)\/|\.(?:lock|log|nudge|png)$|^(?:daemon|warden)\.json$/;

// oxfmt-ignore
const QUESTIONS = [
  "status --all", "review ready", "review merged", "review reworded", "review flat", "review proved", "status moved",
  "cost ready", "findings", "thread --limit 1000", "wayspace", "role tidy", "plan", "loop show hunt", "yari", "grant",
  "standing", "taste",
];

const AGENT = `case "$WAYARI_SEAT $WAYARI_CHANNEL" in
  yari*) echo '{ name: letters, goal: Write the letters, tickets: [{ id: a, title: Write a }, { id: b, title: Write b, after: [a] }] }' |
    wayari map -; wayari done --summary 'Two tickets wait.';;
  hunter*) wayari finding answer.txt:1 'the answer is never checked' --severity should-fix; wayari done;;
  *merged*) [ $shift_number = 1 ] && save answer.txt wrong || save answer.txt right; wayari done --summary 'Mended the answer.';;
  *held*) wayari done --no-change 'It is right already.';;
  *reworded*) save site/index.html '<h1>After</h1>'; wayari done;;
  *moved*) await never;;
  *) save ready.txt right; wayari done --summary 'Added a file.' --doubt 'It has no test.';;
esac`;

async function merge(factory, { id }, ...flags) {
  await factory.ok(["merge", id, ...flags]);
  await eventually(() => factory.events(id, "trunk-gated").some(({ occasion }) => occasion === "merge"));
}

/** A follower's proof, a flattened merge, and a channel that goes to another machine and comes back. */
async function onGitHub(factory) {
  await using github = await openGitHub(factory, { methods: ["REBASE"] });
  const flat = await factory.take("flat after a conflict");
  factory.commit({ "answer.txt": "ours\n" }, flat.checkout);
  github.commit("main", { "answer.txt": "theirs\n" });
  factory.git(["fetch"]);
  factory.git(["merge", "-X", "ours", "-m", "Merge main", "origin/main"], flat.checkout);
  await factory.ok(["ship", flat.id]);
  await merge(factory, flat, "--flatten");

  const proved = await factory.take("proved by a follower");
  factory.commit({ "one.txt": "1" }, proved.checkout);
  await factory.ok(["ship", proved.id]);
  const follower = await factory.take("follower", "--after", proved.id);
  factory.git(["merge", "--no-edit", factory.commit({ "two.txt": "2" }, proved.checkout)], follower.checkout);
  factory.commit({ "three.txt": "3" }, follower.checkout);
  for (const { id } of [follower, proved]) await factory.ok(["ship", id]);
  for (const { id } of [follower, proved]) await factory.ok(["archive", id]);

  factory.git(["pull", "--ff-only", "origin", "main"]);
  factory.git(["remote", "set-url", "origin", factory.origin]);
  const { id } = await factory.start("moved and back", "--hours", "3", "--model", "small");
  await eventually(() => factory.git(["branch", "--list", `agent/${id}/limits`], factory.origin));
  await using other = await openFactory({ agent: "await never", settings: { timers: { push: "400ms" } } });
  rmSync(other.repo, { recursive: true });
  other.git(["clone", "--quiet", factory.origin, other.repo], other.root);
  await other.ok(["adopt", id]);
  await factory.until(id, "held");
  await factory.ok(["adopt", id]);
  await factory.ok(["archive", id]);
  await factory.ok(["clean"]);
  await factory.ok(["stop"]);
  factory.git(["config", "--remove-section", "remote.origin"]);
}

/** The screens are declared only meanwhile, so that the test needs no browser. */
async function beforeTheCritic(factory) {
  const config = factory.git(["show", "main:wayari.json"]);
  const looks = {
    setup: 'mkdir -p node_modules && ln -s "$PACKAGES/playwright-core" node_modules/',
    screens: { site: { dir: "site", routes: { home: "/" }, widths: [390] } },
  };
  factory.commit({ "wayari.json": { ...JSON.parse(config), ...looks }, "site/index.html": "<h1>Before</h1>\n" });
  await merge(factory, await factory.until((await factory.start("reworded headline")).id, "ready"));
  factory.commit({ "wayari.json": config });
}

async function onTheLocalForge(factory) {
  await merge(factory, await factory.until((await factory.start("merged after a red gate")).id, "ready"));
  await factory.ok(["clean"]);
  const ready = await factory.until((await factory.start("ready for its merge", "--role", "tidy")).id, "ready");
  await factory.ok(["grant", "merge", ready.id, "--hours", "0.0001"]);
  await eventually(() => factory.events(ready.id, "grant-ended").length > 0);
  await factory.until((await factory.wayari(["start", "held for a person"])).data.channel.id, "held");
  await factory.until((await factory.start("hunt for gaps", "--hunt")).id, "idle");
  const { channel: yari } = await factory.ok(["yari", "write two letters"]);
  await factory.ok(["propose", "--approve"]);
  await factory.ok(["kill", yari.id]);
  await factory.ok(["note", "Staging replays webhooks.", "--path", "answer.txt"]);
  await factory.ok(["finding", "answer.txt:1", "no newline"]);
}

test(`test/fixtures/${NAME}`, async () => {
  expect(existsSync(OUT), "A fixture is never made again. Raise the version, or set FIXTURE to a new name.").toBe(
    false,
  );
  await using factory = await openFactory({
    remote: true,
    env: { PACKAGES: join(PROJECT, "node_modules") },
    settings: { shifts: 4, timers: { push: "400ms" } },
    config: { checks: { ...CHECKS, tests: "node --test answer.test.js" } },
    files: {
      ".gitignore": "node_modules\n",
      "answer.test.js": `require("node:test")("answer", () => require("assert").doesNotMatch(require("fs").readFileSync("answer.txt", "utf8"), /wrong/));\n`,
    },
    agent: AGENT,
    reviewer: `wayari finding answer.txt:1 'say why' --severity note; echo >> "$SIGNALS/reviews-$WAYARI_CHANNEL"; wayari done`,
    critic: "wayari look && wayari finding site/index.html:1 'Too loud.' --cites Ledger --severity note; wayari done",
  });
  writeFiles(factory.data, {
    "roles.json": { tidy: "Leave each file tidier than you found it." },
    "taste.md": "## References\n\n- Ledger: calm and dense.\n",
  });
  await factory.ok(["plan", "max20", "--ceiling", "80%"]);
  await onGitHub(factory);
  await beforeTheCritic(factory);
  await onTheLocalForge(factory);
  const folders = readdirSync(join(factory.data, "channels"));
  const unclosed = (id) => factory.events(id, "shift-started").length - factory.events(id, "shift-closed").length;
  await eventually(() => folders.every((id) => unclosed(id) === 0));
  await factory.ok(["stop"]);

  const answers = {};
  for (const line of QUESTIONS) answers[line] = await factory.ok(line.split(" "));
  const paths = readdirSync(factory.data, { recursive: true }).toSorted();
  const kept = paths.filter((path) => lstatSync(join(factory.data, path)).isFile() && !LEFT_OUT.test(path));
  const files = Object.fromEntries(kept.map((path) => [path, readFileSync(join(factory.data, path), "utf8")]));
  const [data, answered] = [JSON.stringify(files, null, 2), JSON.stringify(answers)].map((text) =>
    `${text}\n`
      .replaceAll(factory.env.PATH, "{PATH}")
      .replaceAll(factory.root, "{ROOT}")
      .replaceAll(PROJECT, "{PROJECT}")
      .replaceAll(fingerprint(join(factory.repo, ".git")), "{REPOSITORY}"),
  );
  const everything = data + answered + factory.git(["log", "--all", "--patch"]);
  const ofThisMachine = [PROJECT, process.execPath, factory.root.replace(/wy-\w+$/, "wy-")];
  expect(
    ofThisMachine.flatMap((path) =>
      everything
        .split(path)
        .slice(1)
        .map((rest) => path + rest.slice(0, 80)),
    ),
  ).toEqual([]);
  writeFiles(OUT, { "data.json": data, "answers.json": answered });
  factory.git(["bundle", "create", join(OUT, "repository.bundle"), "--all"]);
});
