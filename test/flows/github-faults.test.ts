import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "gh");

async function takeAndFix(factory) {
  const channel = await factory.take();
  factory.commit({ "answer.txt": "right\n" }, channel.checkout);
  return channel;
}

test("start refuses without access, and a later sign-out holds until resume", async () => {
  await using factory = await openFactory({ remote: true, agent: "exit 1" });
  await using github = await openGitHub(factory);
  for (const [token, knobs, reason] of [
    ["", {}, "gh-signed-out"],
    ["stale", {}, "gh-signed-out"],
    ["dummy", { permission: "READ" }, "no-push-access"],
    ["dummy", { permission: "NONE" }, "no-push-access"],
    ["dummy", { permission: "WRITE", archived: true }, "repository-archived"],
  ]) {
    Object.assign(github, knobs).signIn(token);
    const answer = await factory.wayari(["start", "fix the answer"]);
    expect(answer).toMatchObject({ reason, next: [expect.any(String), expect.stringContaining("--forge local")] });
  }
  expect(factory.git(["branch", "--list", "channel/*"])).toBe("");

  github.archived = false;
  const { id } = await takeAndFix(factory);
  github.signOut();
  expect(await factory.wayari(["ship", id])).toMatchObject({
    data: { channel: { hold: { reason: "gh-signed-out" } } },
  });
  expect(factory.events(id, "assembled")).toEqual([]);
  github.signIn();
  await factory.ok(["resume", id]);
  await factory.until(id, "ready");
});

test("merge refuses what hosted checks and a late push forbid, and gates a moved trunk", async () => {
  await using factory = await openFactory({ remote: true });
  await using github = await openGitHub(factory, { drafts: false, forbiddenMethods: ["MERGE"] });
  const { id } = await takeAndFix(factory);
  const fork = github.openPull({ title: "Theirs", branch: `channel/${id}`, base: "main", fork: "acme/fork" });
  const isAboutFork = ({ path, body }) =>
    new RegExp(`/(?:pulls|issues)/${fork.number}\\b`).test(path) ||
    body?.variables?.number === fork.number ||
    body?.query?.includes(`pullRequest(number: ${fork.number})`);
  await factory.ok(["ship", id]);
  const merge = () => factory.wayari(["merge", id, "--on-local-gate"]);

  github.checks = [
    ...Array.from({ length: 120 }, (_, n) => ({ name: `job ${n}` })),
    { name: "slow", status: "QUEUED" },
  ];
  expect((await merge()).message).toContain("still running: slow");
  github.checks = [{ name: "unit", conclusion: "FAILURE", steps: 0, annotations: ["The job was not started"] }];
  expect((await factory.wayari(["merge", id])).reason).toBe("checks-not-started");
  github.rulesetChecks = ["audit"];
  expect((await merge()).message).toContain("have not run: audit");
  Object.assign(github, { rulesetChecks: [], mergeQueue: true });
  expect(await merge()).toMatchObject({ status: "ok", reason: "queued", data: { channel: { state: "ready" } } });
  expect(github.pull(2)).toMatchObject({ state: "OPEN", queued: true });
  github.mergeQueue = github.pull(2).queued = false;

  let theirs;
  github.intercept("PullRequestMerge", (carryOut) => {
    theirs = github.commit(`channel/${id}`, { "theirs.txt": "theirs\n" });
    return carryOut();
  });
  expect((await merge()).reason).toBe("head-moved");
  const own = github.pull(2);
  github.editPull(own, { body: `My note\n\n${own.body}`, state: "CLOSED" });
  await factory.ok(["ship", id]);
  expect(github.git("rev-list", `channel/${id}`)).toContain(theirs);
  expect(factory.events(id, "gated").at(-1).run.head).toBe(github.tip(`channel/${id}`));
  expect(own.body).toMatch(/^My note/);

  github.commit("main", { "other.txt": "other\n" });
  expect((await merge()).reason).toBe("merged");
  const { run } = factory.events(id, "gated").at(-1);
  expect(github.git("rev-parse", "main^{tree}")).toBe(factory.git(["rev-parse", `${run.head}^{tree}`]));
  expect(github.pulls).toMatchObject([{ number: fork.number, state: "OPEN", body: "" }, { method: "SQUASH" }]);
  expect(github.requests.filter(isAboutFork)).toEqual([]);
});

test("CI that is absent, unstarted, endless or unreadable is told apart, clean frees what merged anywhere, and a spent limit stops no gate", async () => {
  await using factory = await openFactory({
    remote: true,
    config: { setup: "mkdir -p deps && head -c 1000000 /dev/urandom > deps/blob" },
    files: { ".gitignore": "deps/\n" },
    agent: 'save "$WAYARI_CHANNEL.txt" right; wayari done',
    reviewer: `case $WAYARI_CHANNEL in *hastily*) mark reading "$PWD"; await never;; esac; wayari done`,
  });
  await using github = await openGitHub(factory);
  const crews = [];
  for (const how of ["here", "there", "hastily"]) crews.push(await factory.start(`fix the answer ${how}`));
  const [crew, ...elsewhere] = crews;
  const taken = [];
  for (const files of [{ ".github/workflows/ci.yml": "on: pull_request\n" }, { b: "b" }]) {
    const { id, checkout } = await factory.take();
    factory.commit(files, checkout);
    taken.push((await factory.ok(["ship", id])).channel);
  }
  const [withCi, open] = taken;
  for (const { id } of [crew, elsewhere[0]]) await factory.until(id, "ready");
  const reading = await factory.marked("reading");
  await factory.ok(["merge", crew.id]);

  const merge = (...flags) => factory.wayari(["merge", withCi.id, ...flags]);
  expect((await merge()).next).toContain(`wayari merge ${withCi.id} --on-local-gate`);
  github.checks = [{ name: "endless", status: "IN_PROGRESS" }];
  expect((await merge("--on-local-gate")).message).toContain("still running: endless");
  github.checks = [];
  // Another channel's poll would use up a single failure.
  let outage = { status: 502, body: { message: "Server Error" } };
  github.intercept("WayariPullRequest", (carryOut) => outage ?? carryOut(), Infinity);
  expect((await merge("--on-local-gate")).message).toContain("502");
  outage = null;
  factory.setTimers({ retry: "1ms" });
  github.overrides = { mergeable: "UNKNOWN" };
  expect((await merge("--on-local-gate")).reason).toBe("mergeability-unknown");
  github.overrides = {};
  factory.setTimers({ retry: "100ms" });
  expect((await merge("--on-local-gate")).reason).toBe("merged");

  // One is merged on the host while its reviewer still reads.
  expect(readdirSync(reading)).toContain("answer.txt");
  for (const { branch } of elsewhere) {
    github.merge(
      Object.assign(
        github.pulls.find((pull) => pull.branch === branch),
        { draft: false },
      ),
      "SQUASH",
    );
    github.git("branch", "-D", branch);
  }
  const { removed, freedBytes } = await factory.ok(["clean"]);
  expect(removed).toHaveLength(7);
  expect(freedBytes).toBeGreaterThan(7_000_000);
  const ofChannels = readdirSync(`${factory.root}/wt`).filter((name) => name.startsWith("fix-the-answer"));
  expect(ofChannels).toEqual([open.id]);
  expect(readdirSync(`${open.checkout}/deps`)).toEqual(["blob"]);
  for (const { id } of [...crews, ...taken]) await factory.ok(["review", id]);

  for (const { id } of [crew, withCi, ...elsewhere])
    await eventually(() => factory.events(id, "trunk-gated").some(({ occasion }) => occasion === "merge"));
  github.allowance = { remaining: 0, reset: Math.ceil(Date.now() / 1000) + 3600 };
  expect((await factory.wayari(["merge", open.id])).message).toContain("rate limit");
  const asked = github.requests.length;
  factory.commit({ b: "more" }, open.checkout);
  expect((await factory.wayari(["ship", open.id])).message).toContain("rate limit");
  expect(factory.events(open.id, "gated")).toHaveLength(2);
  for (const read of [["status"], ["status", open.id], ["review", open.id]]) await factory.ok(read);
  expect(github.requests).toHaveLength(asked);
  expect(github.pull(open.pr.number).state).toBe("OPEN");
});

for (const when of ["before", "after"]) {
  test(`a daemon killed ${when} GitHub makes the pull request leaves one, and learns of its merge there`, async () => {
    await using factory = await openFactory({ remote: true, settings: { timers: { poll: "200ms" } } });
    await using github = await openGitHub(factory);
    const { id } = await takeAndFix(factory);
    const stalled = github.stall("createPull");
    const shipping = factory.run(["ship", id]);
    const carryOut = await stalled;
    if (when === "after") await carryOut();
    // The dead daemon's write lands between the next one's look and its own write.
    else github.intercept("createPull", (second) => carryOut().then(second));
    await factory.killDaemon();
    await shipping;
    await factory.ok(["serve", "--detach"]);
    await factory.until(id, "ready");
    expect(github.pulls).toMatchObject([{ number: 1, draft: false }]);
    github.merge(github.pull(1));
    await factory.until(id, "merged");
  });
}

testWith(
  "tmux",
  "gh",
  "ssh",
)("an ssh alias leads to Enterprise, where a lost answer and a closing are survived", async () => {
  await using factory = await openFactory({ remote: true, settings: { timers: { poll: "200ms" } } });
  await using github = await openGitHub(factory, { host: "git.example.test" });
  delete factory.env.GH_HOST;
  writeFiles(factory.root, {
    "ssh-config": "Host work\n  HostName git.example.test\n",
    "gh/hosts.yml": "git.example.test:\n  user: person\n  oauth_token: dummy\n",
  });
  factory.git(["config", "core.sshCommand", `ssh -F '${factory.root}/ssh-config'`]);
  factory.git(["config", `url.${factory.origin}.insteadOf`, "git@work:acme/app.git"]);
  factory.git(["remote", "set-url", "origin", "git@work:acme/app.git"]);
  const { id } = await takeAndFix(factory);
  github.intercept("createPull", (carryOut) => carryOut().then(() => ({ status: 504, body: { message: "Timeout" } })));
  expect((await factory.ok(["ship", id])).channel.pr.url).toBe("https://git.example.test/acme/app/pull/1");

  Object.assign(github.editPull(github.pull(1), { state: "CLOSED" }), { cannotReopen: true });
  expect((await factory.until(id, "held")).hold.reason).toBe("pr-closed");
  expect((await factory.ok(["ship", id])).channel.pr.number).toBe(2);
  await factory.ok(["merge", id]);
});

test("an unknown host needs no gh, and GitHub does", async () => {
  await using factory = await openFactory({
    remote: true,
    without: ["gh"],
    agent: "save answer.txt right; wayari done",
  });
  await using _ = await openGitHub(factory);
  expect((await factory.wayari(["start", "fix the answer"])).reason).toBe("no-gh");

  const url = "https://code.example.test/acme/app.git";
  factory.git(["config", `url.${factory.origin}.insteadOf`, url]);
  factory.git(["remote", "set-url", "origin", url]);
  const started = await factory.wayari(["start", "fix the answer"]);
  expect(started.message).toContain("local forge");
  const { id } = started.data.channel;
  const channel = await factory.until(id, "ready");
  expect((await factory.wayari(["review", id])).markdown).toMatch(/## Gate attempts[^]*## Who did what/);
  expect(factory.git(["rev-parse", `channel/${id}`], factory.origin)).toBe(channel.readyHead);
});
