import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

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
        "app/main.ts": 'const text: string = "Drawn \\u2014 by a script"; document.body.append(text);',
      },
    });
    factory.env.TMPDIR = factory.root;
    expect(await factory.wayari(["look"])).toMatchObject({
      reason: "no-playwright",
      next: [expect.stringContaining("playwright-core")],
    });
    mkdirSync(join(factory.repo, "node_modules/.bin"), { recursive: true });
    for (const name of ["playwright-core", ".bin/vite"])
      symlinkSync(join(import.meta.dirname, "../../node_modules", name), join(factory.repo, "node_modules", name));
    expect(await factory.wayari(["look", "site:pricing"])).toMatchObject({
      reason: "screen-failed",
      message: expect.stringContaining("404"),
    });

    writeFiles(factory.repo, {
      "site/pricing.html": "<h1>A headline that is <em>far too long</em> for the narrow screen of a telephone</h1>",
    });
    const site = (await factory.ok(["look", "site"])).screens;
    expect(site.map(({ key, breaks }) => [key, ...breaks.map(({ rule }) => rule)])).toEqual([
      ["site:home@1440"],
      ["site:home@390"],
      ["site:pricing@1440"],
      ["site:pricing@390", "headline-two-lines"],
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
