import { expect, test } from "vitest";
import { planSeed } from "../../src/core/checks/package-seed.ts";

const plan = (packages, scripts = {}, npmrc = "") =>
  planSeed({ packages: { "": {}, ...packages } }, (folder) => scripts[folder] ?? {}, npmrc);

test("every node_modules folder of a workspace is copied, and a git hook installer runs again", () => {
  const packages = {
    "node_modules/a": {},
    "node_modules/a/node_modules/esbuild": { hasInstallScript: true },
    "pkg/b": {},
    "pkg/b/node_modules/c": {},
  };
  expect(plan(packages, { "": { prepare: "husky" } })).toEqual({
    folders: ["node_modules", "pkg/b/node_modules"],
    afterwards: ["npm run prepare"],
  });
});

test.each([
  ["a dependency's install script", { "node_modules/@prisma/client": { hasInstallScript: true } }],
  ["the repository's own install script", {}, { "": { postinstall: "patch-package" } }],
  ["a prepare script that builds", {}, { "": { prepare: "husky && tsc" } }],
  ["a workspace's prepare script", { "pkg/b": {} }, { "pkg/b": { prepare: "husky" } }],
  ["a package outside the repository", { "../other": {} }],
  ["local packages that are copied in", {}, {}, "install-links=true"],
])("%s rules a copy out", (_name, packages, scripts, npmrc) => {
  expect(plan(packages, scripts, npmrc)).toBeNull();
});
