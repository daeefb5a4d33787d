// Copies a real, installed checkout into a sandbox, so that a benchmark never changes the original.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Sandbox } from "./repositories.mjs";

/** The options that name a repository's checks, for `parseArgs`. */
export const CHECK_OPTIONS = Object.fromEntries(
  ["typecheck", "build", "tests"].map((name) => [name, { type: "string" }]),
);

function copyIn(sandbox, from) {
  execFileSync("cp", ["-a", `${from}/.`, sandbox.repo]);
  for (const remote of sandbox.git("remote").split("\n").filter(Boolean)) sandbox.git("remote", "remove", remote);
  sandbox.git("checkout", "--quiet", "--detach");
  for (const branch of sandbox.git("for-each-ref", "--format=%(refname)", "refs/heads").split("\n").filter(Boolean))
    sandbox.git("update-ref", "-d", branch);
  sandbox.git("config", "core.hooksPath", "/dev/null");
  sandbox.git("config", "gc.auto", "0");
  appendFileSync(join(sandbox.repo, ".git/info/exclude"), "\nnode_modules\n");
  sandbox.git("tag", "copied");
}

/** `env` lists NAME=value pairs that the repository's checks need. A copy that is already in `keep` is used again. */
export function sandboxOf(checkout, env = [], keep = undefined) {
  const sandbox = new Sandbox("node", keep);
  const from = resolve(checkout);
  Object.assign(sandbox.env, Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s).slice(0, 2))));
  if (!existsSync(join(sandbox.repo, ".git"))) copyIn(sandbox, from);
  const installed = sandbox.git("-C", from, "ls-files", "--others", "--directory").split("\n");
  // The trunk gate's checkout gets the same packages, with no registry.
  sandbox.setup = installed
    .filter((path) => path.endsWith("node_modules/"))
    .map((path) => `mkdir -p ${path} && cp -a "${from}/${path}." ${path}`);
  return sandbox;
}

/** Makes the working tree the trunk, with these checks. */
export function makeTrunk(sandbox, { typecheck, build, tests }) {
  sandbox.commit({ "wayari.json": { setup: sandbox.setup, checks: { typecheck, build, tests } } });
  sandbox.git("branch", "--force", "main");
}
