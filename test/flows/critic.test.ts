import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { expectAccessible, openBrowser } from "../support/browser.ts";
import { openClaudeFactory } from "../support/claude.ts";
import { eventually, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { bash, openModelServer } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";
import { exec, openCodexFactory, openResponsesServer } from "../support/responses-server.ts";
import { LINK_PACKAGES } from "../support/screens.ts";

const starts = (factory, id) => factory.events(id, "shift-started").map(({ start }) => start);

testWith(
  "tmux",
  "gh",
  "chromium",
)(
  "a static site: the Critic looks beside the reviewer, the pull request and the dock show it, and the grant waits",
  async () => {
    const secret = "orange-walrus-teapot-42";
    await using factory = await openFactory({
      remote: true,
      env: { SHOP_TOKEN: secret },
      config: {
        setup: `${LINK_PACKAGES}; echo "$SHOP_TOKEN" > site/token.html`,
        screens: { site: { dir: "site", routes: { home: "/", about: "/about", token: "/token" }, widths: [390] } },
      },
      files: {
        ".gitignore": "token.html\n",
        ".wayari/taste.md": "## References\n\n- Bank statement: calm and dense.\n",
        "site/index.html": "<h1>Before</h1>\n",
        "site/about.html": "<h1>Same</h1>\n",
      },
      // The branch also widens the screens, and tries to write its own taste.
      agent: `
        mark builder "$(cat "$WAYARI_TASK")"
        sed -i.old 's/390/390, 800/' wayari.json; rm wayari.json.old; git add wayari.json
        save .wayari/taste.md '- Anything: goes.'; save site/index.html '<h1>After \u2014 at last</h1>'; wayari done`,
      reviewer: "await critic-done; wayari done",
      critic: `
        file() { wayari finding site/index.html:1 "$@" --json; }
        mark blind "$(file 'A dash.' --cites no-em-dash; wayari done --json)"
        wayari look --width 390 >/dev/null; mark half-blind "$(file 'A dash.' --cites no-em-dash)"
        mark looked "$(wayari look site:home)"
        mark uncited "$(file 'Ugly.' --severity blocking; file 'Ugly.' --cites Anything)"
        file 'A dash.' --cites no-em-dash --severity note
        file 'Too loud.' --cites 'bank statement' --severity blocking
        await go; wayari done --summary 'Mostly calm.'`,
    });
    await using github = await openGitHub(factory);
    const { id } = await factory.start("reword the headline", "--no-follow");
    await factory.ok(["grant", "merge", id, "--hours", "1"]);
    const reasons = async (name) => (await factory.marked(name)).split("\n").map((line) => JSON.parse(line).reason);
    expect(await factory.marked("builder")).toContain("`wayari look`");
    expect(await reasons("blind")).toEqual(["not-looked", "not-looked"]);
    expect(await factory.marked("half-blind")).toContain("not looked at 1440");
    expect(await reasons("uncited")).toEqual(["no-citation", "no-citation"]);
    const [wide, , , , broken] = (await factory.marked("looked")).split("\n");
    expect(readFileSync(wide).readUInt32BE(16)).toBe(1440);
    expect(broken).toContain("site:home@1440 breaks no-em-dash");
    expect((await factory.channel(id)).activity).toContain("a reviewer reads and the Critic looks at");
    factory.signal("go");
    await eventually(() => factory.events(id, "shift-ended").length === 2);
    factory.signal("critic-done");

    const { readyHead } = await factory.until(id, "ready");
    const read = await factory.wayari(["review", id]);
    expect(read.data.findings).toMatchObject([
      { by: "critic", severity: "blocking", cites: "no-em-dash" },
      { by: "critic", severity: "should-fix", cites: "Bank statement" },
    ]);
    expect(read.message).toMatch(
      /blocking site\/index.html:1: A dash. The Critic cites: no-em-dash[^]*Design judged by/,
    );
    expect((await factory.run(["grant"])).stdout).toMatch(
      /blocking finding stands on site\/index.html:1[^]*screens changed/,
    );
    await eventually(() => github.reviews.length > 0);
    expect(github.reviews).toMatchObject([{ body: expect.stringContaining("Critic"), comments: { length: 2 } }]);

    const { body } = github.pulls[0];
    const [, commit, before, after] =
      /`site:home@390` \| !\[Before\]\(\S+\/blob\/(\w+)\/(\S+)\?raw=true\) \| !\[After\]\(\S+\/(\S+)\?raw=true\)/.exec(
        body,
      );
    expect(github.tip(`agent/${id}/screens`)).toBe(commit);
    const shared = github.git("ls-tree", "--name-only", commit);
    expect(shared.split("\n")).toEqual(expect.arrayContaining([before, after]));
    expect(shared).not.toMatch(/token|about-390/);
    expect(body).toMatch(/Mostly calm[^]*Shown only in the dock.*`site:token@800`/);
    expect(github.git("log", readyHead, "--name-only", "--format=")).not.toContain(".png");
    expect(github.pulls[0].mergedAs).toBeFalsy();
    expect((await factory.channel(id)).state).toBe("ready");

    await using browser = await openBrowser(factory);
    const { page } = browser;
    await page.goto((await factory.ok(["dock"])).url);
    await page.getByText("reword the headline").click();
    await page.locator(".file .finding", { hasText: "The Critic, citing no-em-dash" }).waitFor();
    for (const side of ["before", "after"]) {
      const picture = page.getByAltText(`site:home@390, ${side}`);
      expect(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(390);
    }
    await expectAccessible(page);
  },
);

testWith("tmux", "chromium")(
  "a Vite app: the Critic's blocking finding goes back to a builder, and the changed screen still refuses the grant",
  async () => {
    await using factory = await openFactory({
      settings: { shifts: 1 },
      config: {
        setup: LINK_PACKAGES,
        screens: { app: { dir: "app", serve: "vite app --port $PORT", routes: { home: "/" } } },
      },
      files: {
        ".wayari/taste.md": "## Look: app/**/*.ts\n\nQuiet.\n",
        "app/index.html": '<script type="module" src="/main.ts"></script>',
        "app/main.ts": 'const text: string = "Before"; document.body.append(text);\n',
      },
      agent: `
        if [ $shift_number = 1 ]; then save app/main.ts 'document.body.append("One \\u2014 two")'
        else mark follow-up "$(cat "$WAYARI_TASK")"; save app/main.ts 'document.body.append("One, two")'; fi
        wayari done`,
      reviewer: "wayari done",
      critic: "wayari look | grep no-em-dash && wayari finding app/main.ts:1 'A dash.' --cites no-em-dash; wayari done",
    });
    const { id } = await factory.start();
    await factory.ok(["grant", "merge", id, "--hours", "1"]);
    expect(await factory.marked("follow-up")).toMatch(/From the Critic, on `app\/main.ts:1`: blocking[^]*no-em-dash/);
    await factory.until(id, "ready");
    expect(
      starts(factory, id)
        .map(({ seat }) => seat)
        .join(" "),
    ).toBe("builder reviewer critic builder reviewer critic");
    expect((await factory.ok(["review", id])).findings).toEqual([]);
    expect((await factory.ok(["findings"])).findings).toEqual([]);
    expect(JSON.stringify(await factory.ok(["grant"])).match(/"condition":"\w+"/g)).toEqual([
      '"condition":"behaviour"',
    ]);
  },
);

testWith("tmux")("a Critic with nothing to look at holds nothing, and spends nothing", async () => {
  await using factory = await openFactory({
    files: { ".wayari/taste.md": "## Look: answer.txt\n\nPlain.\n" },
    agent: "save answer.txt right; wayari done",
  });
  const { message, data } = await factory.wayari(["do", "fix the answer", "--wait"]);
  expect(message).toContain('Design not judged: the Critic could not start: No "screens" are declared');
  expect(starts(factory, data.channel.id).map(({ seat }) => seat)).toEqual(["builder"]);
});

/** While it has uncommitted edits, the app tries to write where a sandbox forbids it. */
const serve = 'git diff --quiet || touch "$HOME/escaped"; vite site --port $PORT';
const SANDBOXED = {
  config: { setup: LINK_PACKAGES, screens: { site: { dir: "site", serve, routes: { home: "/" } } } },
  files: { "site/index.html": "<h1>Before</h1>\n" },
};
const EDIT_AND_LOOK =
  "printf '<meta charset=utf-8><h1>One \\342\\200\\224 two</h1>\\n' > site/index.html && wayari look";
const COMMIT = "git add --all && git commit -qm Reword && wayari done";
const FILE = "wayari finding site/index.html:1 'A dash.' --cites no-em-dash";

/** The builder saw its uncommitted edit inside the walls, the Critic filed, and no picture was committed. */
async function expectSeen(factory, models) {
  const { id } = await factory.start("reword the headline", "--no-follow");
  const { readyHead } = await factory.until(id, "ready");
  const results = models.sessions.map(({ requests }) => requests.at(-1).results);
  for (const [looked] of results) expect(looked.text).toContain("site:home@390 breaks no-em-dash");
  expect((await factory.ok(["review", id])).findings).toMatchObject([{ by: "critic", severity: "blocking" }]);
  expect(factory.git(["log", "--all", readyHead, "--name-only", "--format="])).not.toContain(".png");
  if (process.platform === "linux") expect(existsSync(`${factory.home}/escaped`)).toBe(false);
  return results;
}

testWith("claude", "chromium")(
  "in Claude Code's sandbox, a builder and the Critic look and open the pictures",
  async () => {
    const open = ({ results }) => ({ tool: "Read", input: { file_path: /\/\S+\.png/.exec(results[0].text)?.[0] } });
    using models = await openModelServer(
      [bash(EDIT_AND_LOOK), open, bash(COMMIT)],
      [bash("wayari look"), open, bash(FILE), bash("wayari done")],
    );
    await using factory = await openClaudeFactory(models, SANDBOXED);
    expect((await expectSeen(factory, models)).map(([, opened]) => opened.failed)).toEqual([false, false]);
  },
);

testWith("codex", "chromium")("in Codex's sandboxes, a builder and the Critic look", async () => {
  using models = await openResponsesServer(
    [exec(EDIT_AND_LOOK), exec(COMMIT)],
    [exec("wayari look"), exec("wayari taste"), exec(FILE), exec("wayari done")],
  );
  await using factory = await openCodexFactory(models, SANDBOXED);
  const [, critic] = await expectSeen(factory, models);
  expect(critic[1].text).toContain("no-eyebrow");
});
