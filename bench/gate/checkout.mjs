// Copies a real, installed checkout into a sandbox, so that a benchmark never changes the original.
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Sandbox } from "./repositories.mjs";

/** The options that name a repository's checks, for `parseArgs`. */
export const CHECK_OPTIONS = Object.fromEntries(
  ["typecheck", "build", "tests"].map((name) => [name, { type: "string" }]),
);

/** `env` lists NAME=value pairs that the repository's checks need. */
export function sandboxOf(checkout, env = []) {
  const sandbox = new Sandbox();
  const from = resolve(checkout);
  Object.assign(sandbox.env, Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s).slice(0, 2))));
  execFileSync("cp", ["-a", `${from}/.`, sandbox.repo]);
  for (const remote of sandbox.git("remote").split("\n").filter(Boolean)) sandbox.git("remote", "remove", remote);
  sandbox.git("checkout", "--quiet", "--detach");
  for (const branch of sandbox.git("for-each-ref", "--format=%(refname)", "refs/heads").split("\n"))
    sandbox.git("update-ref", "-d", branch);
  sandbox.git("config", "core.hooksPath", "/dev/null");
  appendFileSync(join(sandbox.repo, ".git/info/exclude"), "\nnode_modules\n");
  const installed = sandbox.git("ls-files", "--others", "--ignored", "--exclude-standard", "--directory").split("\n");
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
