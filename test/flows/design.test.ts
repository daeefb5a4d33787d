import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { headlessFlags } from "../../src/system/chromium.ts";
import { fingerprint } from "../../src/system/fingerprint.ts";
import { isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";
import { LINK_PACKAGES } from "../support/screens.ts";

test("taste adds up, narrows to the paths in play, and loses no rule", async () => {
  const shared =
    "\uFEFF# Taste\r\n\r\n## Never\r\n\r\n- no-em-dash: switched off here\r\n- `no-carousel`: Nothing moves by itself.\r\n\r\n## Look: src/pricing/\r\n\r\nCalm.\r\n\r\n## Look\r\n\r\npaths: src/blog, docs/**\r\n\r\nBookish.\r\n";
  await using factory = await openFactory({ files: { ".wayari/taste.md": shared } });
  writeFiles(factory.data, { "taste.md": "## Never\n\n* Pure black text\n" });
  const { never, guidance } = await factory.ok(["taste"]);
  expect(never.map(({ id }) => id)).toEqual([
    "no-em-dash",
    "no-eyebrow",
    "headline-two-lines",
    "no-mascot-slop",
    "no-landing-slop",
    "pure-black-text",
    "no-carousel",
  ]);
  expect(never[0].from).toBe("Wayari");
  expect(guidance.map(({ text }) => text)).toEqual(["Calm.", "Bookish."]);
  expect((await factory.ok(["taste", "--paths", "docs/a.md"])).guidance).toMatchObject([
    { text: "Bookish.", paths: ["src/blog", "docs"] },
  ]);
});

test("the browser is started with every feature off that Playwright turns off", async () => {
  const featuresIn = (line) => /--disable-features=(\S+)/.exec(line)[1].split(",");
  // The failure quotes the command line.
  const { message } = await chromium.launch({ executablePath: "/usr/bin/false" }).catch((error) => error);
  expect(featuresIn(headlessFlags().join(" "))).toEqual(expect.arrayContaining(featuresIn(message)));
});

const SPINNER =
  "<style>@keyframes spin { to { rotate: 360deg } } p { animation: spin 1s infinite }</style><h1>Short</h1><p>Turning</p>";

testWith("chromium", "ps")(
  "look pictures a static site and a Vite app as they stand, checks them, and stops the app",
  async () => {
    const screens = {
      site: { dir: "site", routes: { home: "/", pricing: "/pricing" } },
      app: {
        dir: "app",
        serve: 'echo $$ > "$SIGNALS/server"; exec vite app --port $PORT',
        routes: { home: "/" },
        widths: [800],
      },
      broken: { dir: "app", serve: "echo no such script; exit 1", routes: { home: "/" } },
    };
    await using factory = await openFactory({
      config: { screens },
      files: {
        "site/index.html": SPINNER,
        "app/index.html": '<script type="module" src="/main.ts"></script>',
        "app/main.ts":
          'const text: string = "Drawn \\u2014 by a script"; if (location.hostname === "localhost") document.body.append(text);',
      },
    });
    factory.env.TMPDIR = factory.root;
    expect(await factory.wayari(["look"])).toMatchObject({
      reason: "no-playwright",
      next: [expect.stringContaining("playwright-core")],
    });
    execFileSync("sh", ["-c", LINK_PACKAGES], { cwd: factory.repo });
    expect(await factory.wayari(["look", "site:pricing"])).toMatchObject({
      reason: "screen-failed",
      message: expect.stringContaining("404"),
    });

    writeFiles(factory.repo, {
      "site/pricing.html":
        "<h1>A headline that is <em>far too long</em> for the narrow screen of a telephone</h1>" +
        '<style>p { position: absolute; left: 0; width: 500px } p::after { content: "\\2014" }</style><p>Wide</p><script src="/lost.js"></script><script>nope()</script>',
    });
    const site = (await factory.ok(["look", "site"])).screens;
    expect(site.map(({ key, breaks }) => [key, ...breaks.map(({ rule }) => rule)])).toEqual([
      ["site:home@1440"],
      ["site:home@390"],
      ["site:pricing@1440", "no-em-dash"],
      ["site:pricing@390", "no-em-dash", "headline-two-lines"],
    ]);
    const faults = ["got 404 for /lost.js", "threw: nope is not defined"];
    expect(site.map((screen) => screen.faults)).toEqual([
      [],
      [],
      faults,
      ["is 500 wide, and scrolls sideways", ...faults],
    ]);
    const [again] = (await factory.ok(["look", "site:home", "--width", "390"])).screens;
    expect(readFileSync(again.path).readUInt32BE(16)).toBe(390);
    expect(readFileSync(again.path).equals(readFileSync(site[1].path))).toBe(true);

    expect((await factory.ok(["look", "app"])).screens).toMatchObject([
      { key: "app:home@800", breaks: [{ rule: "no-em-dash", text: "Drawn \u2014 by a script" }] },
    ]);
    expect(isRunning(await factory.marked("server"))).toBe(false);
    expect(await factory.wayari(["look", "broken"])).toMatchObject({
      reason: "app-failed",
      message: expect.stringContaining("no such script"),
    });
    expect(await factory.wayari(["look", "site:hom"])).toMatchObject({
      reason: "no-screen",
      message: expect.stringContaining("site:home"),
    });
  },
);

const GIF_OF_TWO_COLOURS =
  "R0lGODlhAQABAIAAAP8AAAAA/yH/C05FVFNDQVBFMi4wAwEAAAAh+QQAAgAAACwAAAAAAQABAAACAkQBACH5BAACAAAALAAAAAABAAEAAAICTAEAOw==";

/** Everything on it moves, arrives late, or differs from one visit to the next. */
const restless = (display) => `<!doctype html>
<style>
  @font-face { font-family: Late; src: url(/font.ttf); font-display: ${display} }
  @keyframes spin { to { rotate: 360deg } }
  h1 { font: 60px Late, serif } #spin { animation: spin 1s infinite } #fade { transition: opacity 3s }
</style>
<h1>&#xea60;&#xea61;&#xea62;</h1><p id="spin">Turning</p><p id="fade">Fading</p><p id="said"></p><p id="ticks"></p><p id="late"></p>
<img src="data:image/gif;base64,${GIF_OF_TWO_COLOURS}" width="40"><canvas height="20"></canvas><input autofocus>
<svg height="20"><rect width="9" height="9"><animate attributeName="x" to="200" dur="1s" repeatCount="indefinite"/></rect></svg>
<script>
  said.textContent = [Math.random(), new Date().toISOString(), localStorage.seen, sessionStorage.seen, document.cookie];
  localStorage.seen = sessionStorage.seen = document.cookie = "seen=1";
  setInterval(() => (ticks.textContent = performance.now()), 7);
  setTimeout(async () => {
    late.textContent = await (await fetch("/late")).text();
    fade.style.opacity = 0.2;
  }, 50);
  (function draw(time) {
    document.querySelector("canvas").getContext("2d").fillRect(time / 10, 0, 1, 20);
    requestAnimationFrame(draw);
  })(0);
</script>`;

/** Answers after a different wait each time. */
const SLOW_SERVER = `require("http").createServer(({ url }, response) => setTimeout(() => {
  const file = "site" + url.split("?")[0];
  response.setHeader("cache-control", "no-store");
  response.end(require("fs").existsSync(file) ? require("fs").readFileSync(file) : "Late \\u2014 but here");
}, Math.random() * 200)).listen(process.env.PORT, "127.0.0.1")`;

testWith("chromium")("a restless page gives the same picture 20 times out of 20, with its web font", async () => {
  const assets = join(import.meta.dirname, "../../node_modules/playwright-core/lib/vite/recorder/assets");
  const font = readdirSync(assets).find((name) => name.endsWith(".ttf"));
  const routes = Object.fromEntries(
    Array.from({ length: 20 }, (_, visit) => [`visit-${visit}`, visit % 2 ? "/swap.html" : "/optional.html"]),
  );
  await using factory = await openFactory({
    config: {
      screens: {
        site: { dir: "site", serve: "node server.cjs", routes: { ...routes, plain: "/plain.html" }, widths: [390] },
      },
    },
    files: {
      "server.cjs": SLOW_SERVER,
      "site/font.ttf": readFileSync(join(assets, font)),
      "site/swap.html": restless("swap"),
      "site/optional.html": restless("optional"),
      "site/plain.html": restless("swap").replace("url(/font.ttf)", "local(none)"),
    },
  });
  execFileSync("sh", ["-c", LINK_PACKAGES], { cwd: factory.repo });
  const { screens } = await factory.ok(["look"], { env: { TMPDIR: factory.root } });
  const prints = screens.map(({ path }) => fingerprint(readFileSync(path)));
  expect(prints.slice(0, 20)).toEqual(Array(20).fill(prints[0]));
  expect(prints[20]).not.toBe(prints[0]);
  for (const { breaks } of screens) expect(breaks).toEqual([{ rule: "no-em-dash", text: "Late \u2014 but here" }]);
});
