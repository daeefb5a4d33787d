// Bundles src/ into dist/. Verbs stay in chunks of their own, so that a read loads little.
import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const root = fileURLToPath(new URL("..", import.meta.url));
const { dependencies, version } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

/** The MCP SDK uses all of zod. With a copy of its own, every other command loads only the part that it needs. */
const separateZodForMcp = {
  name: "separate-zod-for-mcp",
  async resolveId(specifier, importer = "") {
    if (!importer.includes("@modelcontextprotocol") && !importer.endsWith("?mcp")) return null;
    const resolved = await this.resolve(specifier, importer.replace("?mcp", ""));
    return resolved?.id.includes("/node_modules/zod/") ? { ...resolved, id: `${resolved.id}?mcp` } : null;
  },
  load: (id) => (id.endsWith("?mcp") ? readFileSync(id.replace("?mcp", ""), "utf8") : null),
};

/** The folders of the packages whose code is in dist/. Their licences must travel with it. */
const bundled = new Set();
const noteBundled = {
  name: "note-bundled",
  generateBundle(_options, chunks) {
    for (const id of Object.values(chunks).flatMap((chunk) => chunk.moduleIds ?? []))
      bundled.add(/^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id)?.[0]);
    bundled.delete(undefined);
  },
};

function noticeOf(folder) {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
  return [`## ${name} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join("\n\n");
}

rmSync(`${root}dist`, { recursive: true, force: true });
const { output } = await build({
  cwd: root,
  input: "src/main.ts",
  platform: "node",
  // Native modules cannot be bundled, and are the only run-time dependencies.
  external: Object.keys(dependencies),
  plugins: [separateZodForMcp, noteBundled],
  // Its main entry requires files by a path that does not survive bundling.
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
  transform: { target: "node20" },
  // Node starts a CommonJS program about 10 ms sooner, which is half of its own start.
  output: {
    dir: "dist",
    format: "cjs",
    strict: true,
    dynamicImportInCjs: false,
    entryFileNames: "main-[hash].js",
    // V8 keeps every chunk's text, and one character beyond Latin-1 doubles its size.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    comments: false,
  },
});
await build({
  cwd: root,
  input: "src/launcher.ts",
  platform: "node",
  transform: { target: "node20", define: { FIRST_CHUNK: JSON.stringify(output[0].fileName) } },
  output: { file: "dist/main.js", format: "cjs", strict: true },
});
// These run inside a project's test runner, so each is one file that needs nothing else.
for (const name of ["recorder", "code-cache", "vitest", "jest", "mocha", "node"]) {
  await build({
    cwd: root,
    input: `src/gate/hooks/${name}.ts`,
    platform: "node",
    transform: { target: "node20" },
    output: { file: `dist/hooks/${name}.js`, format: "cjs", strict: true },
  });
}
await build({
  cwd: root,
  input: "src/dock/page/page.tsx",
  platform: "browser",
  plugins: [noteBundled],
  output: { file: "dist/dock/page.js", minify: true },
});
const styles = ["base", "frame", "parts", "strip", "channel", "sheet"];
writeFileSync(
  `${root}dist/dock/page.css`,
  Buffer.concat(styles.map((name) => readFileSync(`${root}src/dock/page/styles/${name}.css`))),
);
for (const name of ["index.html", "icon.svg"]) copyFileSync(`${root}src/dock/page/${name}`, `${root}dist/dock/${name}`);
writeFileSync(`${root}dist/package.json`, '{ "type": "commonjs" }\n');
writeFileSync(`${root}dist/THIRD-PARTY.txt`, [...bundled].toSorted().map(noticeOf).join("\n\n"));

// A command compares this with the daemon's, and replaces a daemon that is older.
const hash = createHash("sha256");
const scripts = readdirSync(`${root}dist`, { recursive: true }).filter((name) => name.endsWith(".js"));
for (const name of scripts.toSorted()) hash.update(readFileSync(`${root}dist/${name}`));
const stamp = { version, id: hash.digest("hex").slice(0, 16), builtAt: Date.now() };
writeFileSync(`${root}dist/build.json`, `${JSON.stringify(stamp)}\n`);
