/** Ten screens through `look`, against ten calls of `playwright screenshot` on the same Chromium. */

import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { loadavg } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import sirv from "sirv";
import { expect, test } from "vitest";
import { openFactory } from "../test/support/factory.ts";
import { programPath } from "../test/support/path.ts";
import { LINK_PACKAGES } from "../test/support/screens.ts";

const ROUNDS = 3;
/** A slow machine gets fewer rounds. */
const MOST_MS = 60_000;
const PAGES = ["one", "two", "three", "four", "five"];
const WIDTHS = [1440, 390];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const page = (name) =>
  `<!doctype html><link rel="stylesheet" href="/site.css"><h1>Page ${name}</h1>${"<p>A paragraph of plain words that fills a line or so.</p>".repeat(40)}`;

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

test("look", async () => {
  await using factory = await openFactory({
    config: { screens: { site: { dir: "site", routes: Object.fromEntries(PAGES.map((name) => [name, `/${name}`])) } } },
    files: {
      "site/site.css": "body { font: 18px/1.5 sans-serif; max-width: 60em; margin: auto }",
      ...Object.fromEntries(PAGES.map((name) => [`site/${name}.html`, page(name)])),
    },
  });
  const env = { ...factory.env, TMPDIR: factory.root };
  const run = (program, args) => execa(program, args, { cwd: factory.repo, env, extendEnv: false });
  await run("sh", ["-c", LINK_PACKAGES]);
  // Playwright's command starts only the browser that it would have downloaded, so the machine's stands in that place.
  const { stdout: expected } = await run("node", ["-p", 'require("playwright-core").chromium.executablePath()']);
  mkdirSync(dirname(expected), { recursive: true });
  symlinkSync(programPath("chromium"), expected);
  await using server = createServer(sirv(join(factory.repo, "site")));
  await once(server.listen(0, "127.0.0.1"), "listening");

  const ours = async () => expect((await factory.ok(["look"], { env })).screens).toHaveLength(10);
  async function theirs() {
    for (const name of PAGES) {
      for (const width of WIDTHS) {
        const flags = ["--channel=chromium", "--full-page", `--viewport-size=${width},900`];
        const address = `http://127.0.0.1:${server.address().port}/${name}`;
        await run("node", ["node_modules/playwright-core/cli.js", "screenshot", ...flags, address, `${name}.png`]);
      }
    }
  }
  const rounds = [];
  // In turns, so that a change in load falls on both alike.
  for (const began = performance.now(); rounds.length < ROUNDS && performance.now() - began < MOST_MS;)
    rounds.push([await timed(ours), await timed(theirs)]);
  const [look, rival] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  console.log(
    [
      `look: ${(look / 1000).toFixed(1)} s; playwright screenshot: ${(rival / 1000).toFixed(1)} s`,
      `ratio: ${(look / rival).toFixed(2)}x (target 0.5x), over ${rounds.length} rounds`,
      `load: ${loadavg()[0].toFixed(1)}`,
    ].join("\n"),
  );
});
