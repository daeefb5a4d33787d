import { expect, test } from "vitest";
import { giteaChecks } from "../../src/forge/gitea-checks.ts";

const SERVER = "https://git.example.test";
const JOB = "/acme/app/actions/runs/1/jobs/0";
const status = (more) => ({ context: "CI / unit (push)", status: "success", description: "", target_url: "", ...more });

test.each([
  [{}, "passed"],
  [{ status: "skipped" }, "skipped"],
  [{ status: "warning" }, "failed"],
  [{ status: "a new word" }, "failed"],
  [{ status: "pending", description: "Has started running", target_url: JOB }, "pending"],
  [{ status: "pending", description: "Waiting to run", target_url: JOB }, "not-started"],
  [{ status: "pending", description: "Waiting to run", target_url: "https://ci.example.test/1" }, "pending"],
])("the status %j is %s", (differences, state) => {
  expect(giteaChecks([status(differences)], [], SERVER)).toMatchObject([{ state }]);
});

test.each([
  ["CI / unit (push)", true],
  ["CI*", true],
  ["CI / {lint,un?t} *", true],
  ["[A-C]I*", true],
  ["[!C]I*", false],
  ["CI", false],
  ["CI . unit (push)", false],
  ["CI / unit (", false],
])("the required name %s is met: %s", (glob, isMet) => {
  expect(giteaChecks([status()], [glob], SERVER)).toMatchObject(
    isMet ? [{ required: true }] : [{ required: false }, { name: glob, state: "not-started", required: true }],
  );
});
