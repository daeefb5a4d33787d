// Bundles src/ into dist/. Verbs stay in chunks of their own, so that a read loads little.
import { readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const root = fileURLToPath(new URL("..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  cwd: root,
  input: "src/main.ts",
  platform: "node",
  // Native modules cannot be bundled, and are the only run-time dependencies.
  external: Object.keys(dependencies),
  // Its main entry requires files by a path that does not survive bundling.
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
  transform: { target: "node20" },
  output: { dir: "dist", format: "esm" },
});
