// Makes repositories for the gate to judge, and runs the built command on them in a home of their own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const project = fileURLToPath(new URL("../..", import.meta.url));
export const WAYARI = join(project, "bin/wayari.js");

export const RUNNERS = {
  vitest: { script: "vitest run", test: `import { test } from "vitest";` },
  jest: { script: "NODE_OPTIONS=--experimental-vm-modules jest", test: "" },
  node: { script: "node --test", test: `import { test } from "node:test";` },
  mocha: { script: "mocha --recursive t", test: "const test = it;" },
};

/** Links the runners in from this project, and installs two small packages: one reads files, and one loads them. */
const INSTALL = `mkdir -p node_modules/.bin node_modules/dep node_modules/loader
for name in vitest jest mocha typescript; do ln -s "${project}node_modules/$name" node_modules/; done
for name in vitest jest mocha tsc; do ln -s "${project}node_modules/.bin/$name" node_modules/.bin/; done
echo 'exports.n = 1; exports.read = (path) => require("fs").readFileSync(path, "utf8");' > node_modules/dep/index.js
echo '{ "name": "dep", "main": "index.js" }' > node_modules/dep/package.json
echo 'exports.load = (path) => import(path); exports.has = (path) => { try { return !!require(path); } catch { return false; } };' > node_modules/loader/index.js
echo '{ "name": "loader", "main": "index.js" }' > node_modules/loader/package.json
`;

const PLAIN_CHECK = "node --check src/aside.js";

export class Sandbox {
  constructor(runner = "node", root = mkdtempSync(join(tmpdir(), "wy-gate-"))) {
    mkdirSync(join(root, "app"), { recursive: true });
    this.runner = runner;
    this.root = realpathSync(root);
    this.repo = join(this.root, "app");
    this.env = { PATH: process.env.PATH, HOME: this.root, TZ: "UTC", npm_config_update_notifier: "false" };
    writeFileSync(join(this.root, ".gitconfig"), "[user]\nname = Test Person\nemail = person@example.test\n");
  }

  git(...args) {
    return execFileSync("git", args, {
      cwd: this.repo,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    }).trim();
  }

  /** A file is its text, null to remove it, `{ link }`, JSON, or the imports and the assertion of a test. */
  write(files) {
    for (const [path, given] of Object.entries(files)) {
      const target = join(this.repo, path);
      mkdirSync(dirname(target), { recursive: true });
      rmSync(target, { force: true });
      const text = Array.isArray(given)
        ? `import assert from "node:assert";\n${RUNNERS[this.runner].test}\n${given[0]}\ntest("holds", async () => assert.ok(${given[1]}));\n`
        : given;
      if (typeof text?.link === "string") symlinkSync(text.link, target);
      else if (text !== null) writeFileSync(target, typeof text === "string" ? text : JSON.stringify(text, null, 2));
    }
  }

  commit(files = {}) {
    this.write(files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "-m", "Change files");
  }

  /** A first commit on main, installed. */
  generate({ files, test, build = PLAIN_CHECK, scripts, manifest, options, config, checks, install = "" }) {
    const { runner } = this;
    this.git("init", "--quiet", "--initial-branch=main");
    this.commit({
      ".gitignore": "node_modules\ndist\n",
      "README.md": "Hello",
      "install.sh": INSTALL + install,
      "wayari.json": { setup: "sh install.sh", checks },
      "package.json": {
        type: "module",
        scripts: {
          typecheck: PLAIN_CHECK,
          build,
          test: `${RUNNERS[runner].script} ${options?.[runner] ?? ""}`.trim(),
          ...scripts,
        },
        ...manifest,
      },
      "src/aside.js": "export const aside = () => 1;\n",
      "t/aside.test.js": [`import { aside } from "../src/aside.js";`, "aside() === 1"],
      ...(test && { "t/a.test.js": test }),
      ...config?.[runner],
      ...files,
    });
    execFileSync("sh", ["install.sh"], { cwd: this.repo });
    return this;
  }

  /** Runs a command to its end. `onLine` gets what it says on the way, and the process. */
  async run(program, args, { env, onLine, detached } = {}) {
    const child = spawn(program, args, {
      cwd: this.repo,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      detached,
    });
    const said = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) child[stream].on("data", (chunk) => (said[stream] += chunk));
    child.stderr.on("data", (chunk) => onLine?.(String(chunk), child));
    const [code] = await once(child, "close");
    return { code, ...said };
  }

  /** The envelope of `wayari gate`, with its checks by name. */
  async gate(args = [], env = {}) {
    const { stdout, stderr } = await this.run(process.execPath, [WAYARI, "gate", "--json", ...args], { env });
    const envelope = JSON.parse(stdout || stderr);
    return { ...envelope, ...Object.fromEntries((envelope.data?.checks ?? []).map((check) => [check.name, check])) };
  }

  /** Whether the gate is red. It is interrupted at its first failure, since what follows only explains that. */
  async gateIsRed(env) {
    let hasFailed = false;
    const onLine = (line, child) =>
      void (!hasFailed && (hasFailed = line.includes("Failed: ")) && child.kill("SIGINT"));
    const { code, stdout, stderr } = await this.run(process.execPath, [WAYARI, "gate"], { env, onLine });
    if (!hasFailed && code > 1) throw new Error(`The gate broke: ${stdout}${stderr}`);
    return code !== 0;
  }

  async passes(line, env) {
    return (await this.run("sh", ["-c", line], { env: { CI: "true", ...env } })).code === 0;
  }

  async prove(env) {
    const { status, message, data } = await this.gate(["--trunk"], env);
    if (status !== "ok")
      throw new Error(`The trunk is not green: ${message}\n${data?.checks?.map(({ output }) => output).join("\n")}`);
    return data;
  }

  remove() {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Makes one fault, and says who saw it: the full checks, and the gate with and without a proof. */
export async function tryFault(fault, runner) {
  const sandbox = new Sandbox(runner);
  try {
    const proved = { WAYARI_HOME: join(sandbox.root, "proved") };
    // Starting npm for these would take longer than all the rest.
    const checks = { typecheck: PLAIN_CHECK, build: fault.build ?? PLAIN_CHECK };
    await sandbox.generate({ ...fault, checks }).prove(proved);
    const fresh = () => {
      rmSync(join(sandbox.repo, fault.output ?? "dist"), { recursive: true, force: true });
      sandbox.git("checkout", ".");
      if (fault.built) execFileSync("sh", ["-c", fault.build], { cwd: sandbox.repo });
      sandbox.write(fault.edit);
      return sandbox;
    };
    return {
      withProof: await fresh().gateIsRed({ ...proved, ...fault.env }),
      withoutProof: fault.proved ? null : await fresh().gateIsRed(fault.env),
      full: !(await fresh().passes(`${checks.build} && npm test`, fault.env)),
    };
  } finally {
    sandbox.remove();
  }
}
