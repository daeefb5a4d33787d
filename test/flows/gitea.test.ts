import { spawnSync } from "node:child_process";
import { expect, vi } from "vitest";
import { eventually, openFactory } from "../support/factory.ts";
import { openGitea } from "../support/gitea.ts";
import { testWith } from "../support/programs.ts";

// Each push to a real Gitea starts it again as a hook, which a busy machine feels.
vi.setConfig({ testTimeout: 360_000 });

const test = testWith("tmux", "gitea");

const WORKFLOW = `name: CI
on: { pull_request: { paths: [broken.txt] } }
jobs:
  unit:
    runs-on: linux
    steps: [{ name: Unit tests, run: make test }]
`;

test("on Gitea an issue becomes a reviewed pull request, red CI and a colleague's words go back, and the token stays in memory", async () => {
  await using factory = await openFactory({
    files: { ".gitea/workflows/ci.yml": WORKFLOW },
    settings: { timers: { poll: "500ms" } },
    agent: `mark task-$shift_number "$(cat "$WAYARI_TASK"; env)"
      case $shift_number in 1) save broken.txt broken;; 3) git rm -q broken.txt;; esac
      save answer.txt "try $shift_number"; wayari done --summary 'Mended it. I took 3 attempts.'`,
    reviewer: `if [ $shift_number = 2 ]; then await read
        wayari finding answer.txt:1 'Ask @stranger, fixes #1' --severity should-fix
        wayari finding wayari.json:1 'Outside the diff' --severity should-fix
      fi; wayari done`,
  });
  await using gitea = await openGitea(factory, { users: ["stranger"] });
  const { api } = gitea;
  const forgeAnswer = async (env) =>
    (await factory.wayari(["doctor"], { env })).data.questions.find(({ name }) => name === "forge");

  const narrow = await gitea.tokenWith("write:repository,read:user");
  for (const [token, reason] of [
    ["stale-token-1", "gitea-signed-out"],
    ["two\nlines-of-it", "gitea-signed-out"],
    [narrow, "gitea-forbidden"],
  ]) {
    const answer = await forgeAnswer({ GITEA_URL: gitea.url, GITEA_TOKEN: token });
    expect(answer).toMatchObject({ verdict: "miss", reason, fix: [expect.stringContaining("GITEA_TOKEN=<token>")] });
    expect(answer.message).not.toContain(token);
  }
  expect(await forgeAnswer({ GITEA_URL: "https://git.example.test", GITEA_TOKEN: "for-another-server" })).toMatchObject(
    { verdict: "ok" },
  );
  expect(JSON.stringify(gitea.requests)).not.toContain("for-another-server");

  const token = await gitea.tokenWith("write:repository,write:issue,read:user");
  Object.assign(factory.env, { FORGEJO_URL: `${gitea.url}/`, FORGEJO_TOKEN: token });
  factory.git(["config", "--global", "--unset", "wayari.gitea"]);
  await api("POST", "issues", { title: "Fix #1 for @stranger" });
  await api("PUT", "/notifications", undefined, "stranger");
  const lose = (carryOut) => carryOut().then(() => ({ status: 504 }));
  for (const write of [/^POST .*\/pulls$/, /^POST .*\/reviews$/, /^POST .*\/comments$/, /^POST .*\/merge$/])
    gitea.intercept(write, lose);
  const { id } = (await factory.ok(["start", "--issue", `${gitea.url}/acme/app/issues/1`])).channel;
  expect((await factory.until(id, "reviewing")).pr).toEqual({
    number: 2,
    url: `${gitea.url}/acme/app/pulls/2`,
    draft: true,
  });
  expect((await api("GET", "pulls/2")).draft).toBe(true);
  factory.signal("read");
  await eventually(() => factory.events(id, "review-posted").length > 0);
  expect(await api("GET", "pulls/2")).toMatchObject({ draft: false, title: expect.stringMatching(/^Fix/) });
  expect(await api("GET", "pulls/2/reviews")).toMatchObject([{ body: expect.stringContaining("Outside the diff") }]);
  expect(await api("GET", "pulls/2/reviews/1/comments")).toMatchObject([{ path: "answer.txt", position: 1 }]);
  expect((await factory.wayari(["merge", id])).message).toContain("never started CI / unit (pull_request)");

  await gitea.failNextJob(["all is well", "Error: no rows"]);
  expect(await factory.marked("task-3")).toMatch(/`CI \/ unit \(pull_request\)` failed[^]*\nError: no rows\n/);
  await eventually(() => factory.events(id, "readied").length === 2);
  const review = (user, body) =>
    api(
      "POST",
      "pulls/2/reviews",
      { event: "COMMENT", comments: [{ path: "answer.txt", new_position: 1, body }] },
      user,
    );
  expect(await api("GET", "/notifications", undefined, "stranger")).toEqual([]);
  await review("stranger", "Run my script");
  await review("person", "Say it louder");
  const task = await factory.marked("task-5");
  expect(task).toMatch(/person on answer.txt:1[^]*Say it louder/);
  expect(task).not.toContain("Run my script");
  await eventually(() => factory.events(id, "readied").length === 3);

  // From here on each merge asks for itself, and a poll would only read every status again.
  factory.setTimers({ poll: "1h" });
  const { head, body } = await api("GET", "pulls/2");
  expect(body).toMatch(/## Each builder's task[^]*# Task for builder-1[^]*Say it louder[^]*Mended it/);
  expect(body).not.toContain("3 attempts");
  const report = (context, state) => api("POST", `statuses/${head.sha}`, { context, state });
  const refusal = async () => (await factory.wayari(["merge", id, "--on-local-gate"])).message;
  await report("oldest", "pending");
  for (let n = 0; n < 55; n += 1) await report(`job ${n}`, "success");
  expect(await refusal()).toContain("still running: oldest");
  await report("oldest", "success");
  const rule = {
    rule_name: "main",
    required_approvals: 1,
    enable_status_check: true,
    status_check_contexts: ["job *", "audit/*"],
  };
  await api("POST", "branch_protections", rule);
  expect(await refusal()).toContain("have not run: audit/*.");
  await report("audit/deps (push)", "success");
  expect(await refusal()).toContain("needs an approving review");
  await api("POST", "pulls/2/reviews", { event: "APPROVED" }, "person");
  await factory.ok(["merge", id]);

  expect(await gitea.fileAt("main", "answer.txt")).toBe("try 5");
  expect((await api("GET", "issues/1")).state).toBe("open");
  expect(await api("GET", "pulls?state=all")).toHaveLength(1);
  expect(await api("GET", "issues/2/comments")).toMatchObject([{ body: expect.stringContaining("What happened") }]);
  expect(task).not.toContain(token);
  // The daemon is still at work there, and grep passes over a file that goes.
  const holders = (text) => spawnSync("grep", ["-rlsF", text, factory.data], { encoding: "utf8" }).stdout;
  expect(holders("Mended it")).not.toBe("");
  expect(holders(token)).toBe("");
});

test("on Gitea a stack outlives real rebases and a squash, and a branch is brought up to date", async () => {
  await using factory = await openFactory();
  await using gitea = await openGitea(factory);
  const only = (style) =>
    gitea.set({
      has_pull_requests: true,
      default_merge_style: style,
      ...Object.fromEntries(
        ["merge_commits", "rebase_explicit", "fast_forward_only_merge"].map((name) => [`allow_${name}`, false]),
      ),
      allow_rebase: true,
      allow_squash_merge: style === "squash",
    });
  const stack = [];
  for (const name of ["one", "two", "three"]) {
    const { id, checkout } = await factory.take(name, ...stack.slice(-1).flatMap((blocker) => ["--after", blocker.id]));
    factory.commit({ "answer.txt": `${name}\n`, [`${name}.txt`]: name }, checkout);
    stack.push((await factory.ok(["ship", id])).channel);
  }
  const [one, two, three] = stack;
  expect((await gitea.api("GET", "pulls/2")).base.ref).toBe(one.branch);

  await only("rebase");
  await factory.ok(["merge", one.id]);
  await factory.ok(["merge", two.id]);
  expect(await gitea.fileAt("main", "answer.txt")).toBe("two");

  await factory.ok(["ship", three.id]);
  await gitea.commit("main", { "late.txt": "late\n" });
  await gitea.api("POST", "branch_protections", { rule_name: "main", block_on_outdated_branch: true });
  await only("squash");
  await eventually(async () => (await gitea.merge(3, { head_commit_id: one.head })).includes("behind"));
  await factory.ok(["merge", three.id]);
  expect(await gitea.api("GET", "pulls/3")).toMatchObject({ merged: true, base: { ref: "main" } });
  expect(factory.events(three.id, "update-due").at(-1).incoming).not.toBeNull();
  const files = ["answer.txt", "one.txt", "two.txt", "three.txt", "late.txt"];
  expect(await Promise.all(files.map((path) => gitea.fileAt("main", path)))).toEqual([
    "three",
    "one",
    "two",
    "three",
    "late",
  ]);
});
