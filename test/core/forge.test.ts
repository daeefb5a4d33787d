import { expect, test } from "vitest";
import { forgeRefusal } from "../../src/core/ship/merge-rules.ts";
import { withOwnPart } from "../../src/forge/body.ts";
import { parseRemoteUrl } from "../../src/forge/remote-url.ts";
import { wouldRun } from "../../src/forge/workflows.ts";

test.each([
  ["https://me@github.com/acme/app.git/", "github.com"],
  ["git@work:acme/app.git", "work"],
  ["ssh://git@ssh.github.com:443/acme/app", "ssh.github.com"],
  ["https://me:secret@git.example.test:8443/code/acme/app", "git.example.test:8443/code"],
  ["/srv/acme/app.git", undefined],
])("the host of %s is %s", (url, host) => {
  expect(parseRemoteUrl(url)).toEqual(
    host ? expect.objectContaining({ root: host, owner: "acme", name: "app" }) : null,
  );
});

test.each([
  ["on: [push]", true],
  ["on: {push: {branches: [main]}}", false],
  ["on: {push: {tags: ['v*']}}", false],
  ["on: {pull_request: {paths: ['**/*.ts']}}", true],
  ["on: {pull_request: {paths-ignore: ['src/**']}}", false],
  ["on: {pull_request: {types: [closed]}}", false],
  ["on: [broken", true],
])("%s promises checks: %s", async (workflow, runs) => {
  expect(await wouldRun(workflow, { branch: "channel/x", base: "main", paths: ["src/a.ts"] })).toBe(runs);
});

const check = (state, required = false) => ({ checks: [{ name: "unit", state, required }] });

test.each([
  [{}, undefined, undefined],
  [{ state: "closed" }, "pr-closed", "pr-closed"],
  [{ base: "other" }, "wrong-base", "wrong-base"],
  [{ conflicts: "unknown" }, "mergeability-unknown", "mergeability-unknown"],
  [check("failed"), "checks-failed", "checks-failed"],
  [check("not-started", true), "checks-required", "checks-required"],
  [{ ...check("skipped"), expectsChecks: true }, "checks-not-started", undefined],
])("%j is refused as %s, and on the local gate as %s", (differences, ...reasons) => {
  const view = { state: "open", head: "a", base: "main", conflicts: "none", checks: [], ...differences };
  const reasonWith = (onLocalGate) =>
    forgeRefusal({ id: "x", trunk: { branch: "main" } }, { head: "a", onLocalGate }, view)?.reason;
  expect([false, true].map(reasonWith)).toEqual(reasons);
});

test("a long body is cut outside a fence, and a person's words stay", () => {
  const body = withOwnPart(`${withOwnPart("Mine", "old")}\nToo`, `new\n\`\`\`text\n${"line\n".repeat(20_000)}\`\`\``);
  expect(body).toMatch(/^Mine\n\n<!--.*\n\nnew\n\nThe rest did not fit.*\n\n<!--.*\nToo$/);
});
