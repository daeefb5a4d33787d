/** A real Gitea for one test, under a path on a loopback proxy that can note, delay and lose its calls. */

import { once } from "node:events";
import { chownSync, copyFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer, request as send } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { execa } from "execa";
import { eventually, writeFiles } from "./factory.ts";
import { programPath } from "./path.ts";

const FOLDER = "/code";
const NOBODY = 65_534;

const settings = (dir, url) => `WORK_PATH = ${dir}
[server]
PROTOCOL = http+unix
HTTP_ADDR = ${dir}/web.sock
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = channel
[git.config]
core.fsync = none
receive.autogc = false
maintenance.auto = false
gc.auto = 0
fetch.writeCommitGraph = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

async function startProxy(socketPath) {
  const [requests, interceptors] = [[], []];
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const path = incoming.url.slice(FOLDER.length);
    const body = await buffer(incoming);
    const carryOut = async () => {
      const [answer] = await once(send({ socketPath, method, path, headers }).end(body), "response");
      return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
    };
    const line = `${method} ${path}`;
    requests.push({ line, body: body.toString(), authorization: headers.authorization });
    const index = interceptors.findIndex(({ pattern }) => pattern.test(line));
    const handle = index < 0 ? carryOut : interceptors.splice(index, 1)[0].handle;
    const answer = await Promise.resolve(handle(carryOut)).catch(() => ({ status: 502 }));
    outgoing.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, requests, interceptors, url: `http://127.0.0.1:${server.address().port}${FOLDER}` };
}

/** Gitea refuses to run as root, so there it runs as nobody, from a copy that nobody can reach. */
function giteaIn(dir) {
  const isRoot = process.getuid() === 0;
  const program = isRoot ? join(dir, "gitea") : programPath("gitea");
  if (isRoot) {
    copyFileSync(programPath("gitea"), program);
    for (const path of [dir, join(dir, "app.ini")]) chownSync(path, NOBODY, NOBODY);
  }
  const options = {
    cwd: dir,
    extendEnv: false,
    // It starts itself again for each hook of each push, and much of each start goes on collecting garbage.
    env: { HOME: dir, PATH: process.env.PATH, GOGC: "400" },
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  };
  return (args, more) => execa(program, ["--config", join(dir, "app.ini"), ...args], { ...options, ...more });
}

/**
 * For a factory made with no remote, before its first channel. `acme` owns the repository `app`, which becomes origin,
 * and git keeps the sign-in of `person`, who has `permission` there. `users` are more accounts, with no access.
 */
export async function openGitea(factory, { permission = "write", users = [] } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "wy-gitea-")));
  const { server, requests, interceptors, url } = await startProxy(join(dir, "web.sock"));
  writeFiles(dir, { "app.ini": settings(dir, url) });
  const run = giteaIn(dir);
  const tokens = {};
  await run(["migrate"]);
  for (const user of ["acme", "person", ...users]) {
    const account = [
      "--username",
      user,
      "--email",
      `${user}@example.test`,
      "--random-password",
      "--must-change-password=false",
    ];
    const { stdout } = await run([
      "admin",
      "user",
      "create",
      ...account,
      "--access-token",
      "--access-token-scopes",
      "all",
    ]);
    tokens[user] = /\b[0-9a-f]{40}\b/.exec(stdout)[0];
  }
  const web = run(["web"], { reject: false });

  /** A `path` with no leading slash is in acme/app. */
  async function api(method, path, body, user = "acme") {
    const answer = await fetch(`${url}/api/v1${path.startsWith("/") ? path : `/repos/acme/app/${path}`}`, {
      method,
      headers: { authorization: `token ${tokens[user]}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${text}`);
    return answer.headers.get("content-type")?.includes("json") && text ? JSON.parse(text) : text;
  }

  const gitea = {
    url,
    tokens,
    api,
    /** Each has a `line`, such as `POST /api/v1/repos/acme/app/pulls`. */
    requests,
    /** `handle(carryOut)` answers the next request whose line matches, with `{ status, headers, body }`. */
    intercept: (pattern, handle) => void interceptors.push({ pattern, handle }),
    set: (options) => api("PATCH", "/repos/acme/app", options),
    fileAt: async (branch, path) => (await api("GET", `raw/${path}?ref=${branch}`)).trim(),

    /** The server's no, or null for a merge. It checks pull requests in the background, so this waits for that. */
    async merge(number, options) {
      const attempt = () => api("POST", `pulls/${number}/merge`, { Do: "squash", ...options });
      const settled = (error) => !error.message.includes("try again later") && { refusal: error.message };
      return (await eventually(() => attempt().then(() => ({ refusal: null }), settled))).refusal;
    },

    /** Another token of acme's. */
    async tokenWith(scopes) {
      const flags = ["--username", "acme", "--token-name", scopes, "--scopes", scopes, "--raw"];
      return (await run(["admin", "user", "generate-access-token", ...flags])).stdout.split("\n").at(-1);
    },

    /** Somebody else's commit, of new files. */
    async commit(branch, files) {
      const made = Object.entries(files).map(([path, text]) => ({ operation: "create", path, content: btoa(text) }));
      return (await api("POST", "contents", { branch, files: made })).commit.sha;
    },

    /** Plays a runner for the next Actions job, whose steps all pass but the last. */
    async failNextJob(log) {
      const call = async (name, body, headers) => {
        const options = {
          method: "POST",
          headers: { "content-type": "application/json", ...headers },
          body: JSON.stringify(body),
        };
        return (await fetch(`${url}/api/actions/runner.v1.RunnerService/${name}`, options)).json();
      };
      const { token } = await api("POST", "actions/runners/registration-token");
      const { runner } = await call("Register", { name: "runner", token, labels: ["linux"] });
      const as = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };
      const { id } = await eventually(async () => (await call("FetchTask", {}, as)).task);
      const time = new Date().toISOString();
      await call("UpdateLog", { taskId: id, rows: log.map((content) => ({ time, content })), noMore: true }, as);
      const ended = { result: "RESULT_FAILURE", startedAt: time, stoppedAt: time };
      await call("UpdateTask", { state: { id, ...ended, steps: [{ id: 0, ...ended }] } }, as);
    },

    async [Symbol.asyncDispose]() {
      web.kill("SIGKILL");
      await web;
      server.close();
      server.closeAllConnections();
      rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
    },
  };

  try {
    await eventually(async () => web.exitCode !== null || (await fetch(`${url}/api/healthz`)).ok);
    await api("POST", "/user/repos", { name: "app", default_branch: "main" });
    await api("PUT", "collaborators/person", { permission });
    const signedIn = (user) => url.replace("://", `://${user}:${tokens[user]}@`);
    // The proxy is in this process, so a push must not block it.
    await execa("git", ["push", `${signedIn("acme")}/acme/app.git`, "main"], {
      cwd: factory.repo,
      extendEnv: false,
      env: factory.env,
    });
    await eventually(async () => !(await api("GET", "/repos/acme/app")).empty);
    writeFiles(factory.home, { ".git-credentials": `${new URL(signedIn("person")).href.replace(FOLDER, "")}\n` });
    factory.git(["config", "--global", "credential.helper", "store"]);
    factory.git(["config", "--global", "wayari.gitea", url]);
    factory.git(["remote", "add", "origin", `${url}/acme/app.git`]);
  } catch (error) {
    await gitea[Symbol.asyncDispose]();
    throw new Error(`Gitea did not start: ${(await web).stderr}${(await web).stdout}`, { cause: error });
  }
  return gitea;
}
