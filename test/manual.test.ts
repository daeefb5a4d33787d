import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { openClaudeFactory } from "./support/claude.ts";
import { writeFiles } from "./support/factory.ts";
import { bash, openModelServer } from "./support/model-server.ts";
import { testWith } from "./support/programs.ts";
import { reasonWords } from "./support/reasons.ts";

const ROOT = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const DOCS = readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));

test("troubleshooting has a row for every reason word, and none for a word that is gone", () => {
  const firstCells = read("docs/troubleshooting.md").match(/^\| `[^|]*/gm);
  const listed = firstCells.join().match(/(?<=`)[a-z-]+(?=`)/g);
  // A verb that waits for a channel gives the state that it stopped in as its reason.
  const words = [...reasonWords(), "idle", "waiting"];
  expect(
    words.filter((word) => !listed.includes(word)),
    "add these to docs/troubleshooting.md",
  ).toEqual([]);
  expect(listed.filter((word) => !words.includes(word))).toEqual([]);
});

test("the README lists every page, and every link between pages leads somewhere", () => {
  expect(DOCS.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  const anchorsOf = (page) =>
    (read(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", ...DOCS].flatMap((page) =>
    [...read(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : page + link;
    }),
  );
  expect(broken).toEqual([]);
});

testWith("tmux", "claude")("the getting-started commands run as written, with the real Claude Code", async () => {
  const change = `echo 'export const greet = (name) => (name ? "Hello, " + name : "Hello");' > greet.js`;
  using models = await openModelServer([bash(`${change} && git commit -qam "Greet by name" && wayari done`)]);
  await using factory = await openClaudeFactory(models);
  writeFiles(factory.data, { "lead.json": null });
  // A clone of its own, as the install builds.
  const clone = join(factory.root, "clone");
  for (const path of ["bin", "scripts", "src", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, path), join(clone, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  const prefix = join(factory.root, "global");

  const commands = [...read("docs/getting-started.md").matchAll(/^```sh\n([^]*?)^```/gm)].map(([, block]) => block);
  await execa("sh", ["-ec", commands.join("")], {
    cwd: clone,
    env: {
      ...factory.env,
      PATH: `${prefix}/bin:${factory.env.PATH}`,
      npm_config_prefix: prefix,
      npm_config_offline: "true",
    },
    extendEnv: false,
    stdin: "ignore",
  });
  expect(readFileSync(join(factory.home, "code/greeter/greet.js"), "utf8")).toContain('"Hello, " + name');
});
