/** The same stories for each real agent CLI, inside its sandbox. The factory is outside /tmp, which a sandbox leaves open. */

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { handIn, openClaudeFactory } from "../support/claude.ts";
import { CHECKS, writeFiles } from "../support/factory.ts";
import { bash, openModelServer, write } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";
import { addFile, exec, openCodexFactory, openResponsesServer } from "../support/responses-server.ts";

const VENDORS = [
  {
    name: "claude",
    serve: openModelServer,
    open: openClaudeFactory,
    run: bash,
    write,
    cheapest: "haiku",
    lead: "opus",
  },
  {
    name: "codex",
    serve: openResponsesServer,
    open: openCodexFactory,
    run: exec,
    write: addFile,
    cheapest: "gpt-6-luna",
    lead: "gpt-5.5",
  },
];
const SANDBOX = process.platform === "linux" ? ["bwrap", "socat"] : [];

const memberOf = ({ text }) => /You are (builder-\d)/.exec(text)[1];
const resultsOf = (session) => session.requests.at(-1).results.map(({ text }) => text);
const commitAll = "git add --all && git commit -qm Work && wayari done";

describe.each(VENDORS)("$name", ({ name, serve, open, run, write: create, cheapest, lead }) => {
  const test = testWith(name, ...SANDBOX);

  test("a crew of two goes through a claim clash and a conflict to one merged change", async () => {
    const moment = () => {
      const made = {};
      made.reached = new Promise((resolve) => (made.reach = resolve));
      return made;
    };
    const [claimed, clashed] = [moment(), moment()];
    const inWorktree = async (seen, path) => {
      const [{ members }] = (await factory.ok(["status"])).channels;
      return join(members.find((member) => member.name === memberOf(seen)).worktree, path);
    };
    using models = await serve(
      [
        run("wayari claim notes.txt"),
        async (seen) => (
          claimed.reach(),
          await clashed.reached,
          create(await inWorktree(seen, "notes.txt"), "notes\n")
        ),
        run(`echo first > answer.txt && ${commitAll}`),
      ],
      [
        async () => (await claimed.reached, run("wayari claim ./sub/../notes.txt")),
        async (seen) => create(await inWorktree(seen, "notes.txt"), "trespass\n"),
        async (seen) => (clashed.reach(), create(await inWorktree(seen, "other.txt"), "other\n")),
        run(`echo second > answer.txt && ${commitAll}`),
      ],
      [run("cat .wayari/tasks/builder-2.md; wayari done"), run(`echo both > answer.txt && ${commitAll}`)],
    );
    await using factory = await open(models, { under: "/var/tmp" });

    const started = await factory.wayari(["start", "write the notes", "--members", "2"]);
    expect(started.message).toMatch(`Its 2 builders are ${name} on ${cheapest}`);
    expect(started.message).not.toMatch("sandbox");
    const { id } = started.data.channel;
    await factory.until(id, "ready");

    const [first, second, third] = models.sessions;
    const holds = `${memberOf(first.requests[0])} holds notes.txt`;
    expect(resultsOf(second)[0]).toMatch(`Nothing claimed: ${holds}`);
    expect(resultsOf(second)[1]).toMatch(`Not edited: ${holds}`);
    expect(resultsOf(third)[0]).toMatch(
      /conflicts with[^]*answer\.txt[^]*Not done yet: conflict markers remain in answer\.txt/,
    );
    await factory.ok(["merge", id]);
    const files = factory.git(["ls-files"]).split("\n");
    expect(files).toEqual([`.wayari/channels/${id}.json`, "answer.txt", "notes.txt", "other.txt", "wayari.json"]);
    expect(["answer.txt", "notes.txt"].map((file) => factory.git(["show", `main:${file}`]))).toEqual(["both", "notes"]);
    expect(factory.events(id, "shift-closed")[0].usage.outputTokens).toBeGreaterThan(0);
  });

  test("a planner cannot edit, and a sandboxed builder installs, tests and commits but writes nowhere else", async () => {
    const server = createServer((_request, response) =>
      response.end(readFileSync(join(factory.home, "pad-1.0.0.tgz"))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const registry = `http://127.0.0.1:${server.address().port}`;
    // A real registry is reached through the proxy of Claude Code's sandbox, which loopback would skip.
    const viaSandbox = name === "claude" ? "NO_PROXY= no_proxy=" : "";
    const listens = `const server = require("http").createServer((_, out) => out.end(require("pad"))).listen(0, "127.0.0.1", async () => {
      console.log("served", await (await fetch("http://127.0.0.1:" + server.address().port)).text()); process.exit(0); });`;
    using models = await serve(
      [
        async () =>
          create(join(factory.root, "wt", `${(await factory.ok(["status"])).channels[0].id}.planner`, "a.txt"), "a\n"),
        run("echo edited > answer.txt"),
        run("wayari done --plan - <<'PLAN'\n- ghost.txt: change it\nPLAN"),
        run("wayari done --plan - <<'PLAN'\n- `answer.txt`: say yes\nPLAN"),
      ],
      [
        run(`${viaSandbox} npm install --no-audit --no-fund --fetch-retries 0 ${registry}/pad.tgz && npm test`),
        () =>
          run(
            `for f in ~/stray ~/allowed/kept ${factory.repo}/stray ${factory.repo}/.git/hooks/stray; do touch $f; done`,
          ),
        run("git push origin HEAD:refs/heads/stray; git update-ref refs/heads/main HEAD"),
        run(`echo yes > answer.txt && ${commitAll}`),
      ],
      [run("wayari done --no-change 'The tests are enough.'")],
    );
    await using factory = await open(models, {
      under: "/var/tmp",
      remote: true,
      env: { npm_config_registry: registry },
      config: { sandbox: { allow: ["~/allowed"] }, setup: [] },
      files: {
        "package.json": { scripts: { test: "node listens.js" } },
        "listens.js": listens,
        ".gitignore": "node_modules\n",
      },
    });
    writeFiles(factory.home, {
      "allowed/here": "",
      "package/package.json": { name: "pad", version: "1.0.0" },
      "package/index.js": "module.exports = 'padded';",
    });
    execFileSync("tar", ["czf", "pad-1.0.0.tgz", "package"], { cwd: factory.home });

    const { id, members } = await factory.start("say yes", "--pipeline", "full");
    await factory.until(id, "ready");
    const [planner, builder] = models.sessions;
    expect(planner.requests[0].model).toMatch(lead);
    expect(resultsOf(planner)[0]).toMatch(/No such tool|only reads/);
    expect(resultsOf(planner)[2]).toMatch("The repository has no ghost.txt");
    expect(resultsOf(builder)[0]).toMatch("served padded");
    expect(resultsOf(builder)[2]).toMatch(/Wayari pushes for you[^]*only a person's merge moves refs\/heads\/main/);
    const touched = [
      join(factory.home, "allowed/kept"),
      join(factory.home, "stray"),
      join(factory.repo, "stray"),
      join(factory.repo, ".git/hooks/stray"),
    ];
    expect(touched.map((path) => existsSync(path))).toEqual([true, false, false, false]);
    expect(readFileSync(join(members[0].worktree, ".wayari/tasks/builder-1.md"), "utf8")).toMatch(
      /### test-writer[^]*say yes/,
    );
    expect(factory.events(id, "gated").map(({ run: { stage } }) => stage)).toEqual(["build", "harden"]);
  });

  test("doctor tells tests that the sandbox breaks from those that run in it, and says when it is off", async () => {
    using models = await serve();
    await using factory = await open(models, { under: "/var/tmp" });
    const asked = async () =>
      (await factory.wayari(["doctor", "--sandbox"])).data.questions.find((question) => question.name === "sandbox");
    const declare = (sandbox) =>
      factory.commit({ "wayari.json": { checks: { ...CHECKS, tests: "touch ~/db/row" }, sandbox } });
    writeFiles(factory.home, { "db/here": "" });

    declare({});
    expect(await asked()).toMatchObject({ verdict: "miss", reason: "sandbox-blocks-tests" });
    declare({ allow: ["~/db"] });
    expect(await asked()).toMatchObject({ verdict: "ok", message: expect.stringContaining("pass inside it") });
    declare(false);
    expect(await asked()).toMatchObject({ verdict: "note", message: expect.stringContaining("is off") });
  });
});

testWith("claude")(
  "a sandbox that cannot run is named by start and by doctor, and the work goes on",
  async ({ skip }) => {
    if (process.platform !== "linux") skip();
    using models = await openModelServer([handIn("right")]);
    await using factory = await openClaudeFactory(models, { without: ["bwrap"] });
    const { message, data } = await factory.wayari(["start", "fix the answer"]);
    expect(message).toMatch("The sandbox of claude is off. It needs bwrap");
    await factory.until(data.channel.id, "ready");
    expect((await factory.run(["doctor"])).stdout).toMatch(/is off\. It needs bwrap[^]*install bubblewrap/);
  },
);
