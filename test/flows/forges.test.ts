/** What every forge must do alike. */

import { expect, vi } from "vitest";
import { CHECKS, eventually, openFactory } from "../support/factory.ts";
import { openGitea } from "../support/gitea.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

// Each push to a real Gitea starts it again as a hook, which a busy machine feels.
vi.setConfig({ testTimeout: 360_000 });

/** How people reach each forge without Wayari. A hosted one can also be forked, and pushed to during its merge call. */
const FORGES = {
  local: {
    test: testWith(),
    open: async (factory) => ({
      commitToTrunk: (files) => factory.commit(files),
      push: ({ checkout }, files) => factory.commit(files, checkout),
      mergeThere: ({ branch }) => factory.git(["merge", "--no-edit", branch]),
      onTrunk: (path) => factory.git(["show", `main:${path}`]),
      [Symbol.asyncDispose]: async () => undefined,
    }),
  },
  github: {
    test: testWith("gh"),
    async open(factory, permission = "write") {
      const github = await openGitHub(factory, {
        methods: ["SQUASH"],
        permission: permission.toUpperCase(),
        writers: ["acme"],
      });
      return {
        commitToTrunk: (files) => github.commit("main", files),
        push: ({ branch }, files) => github.commit(branch, files),
        beforeMergeCall: (act) => github.intercept("PullRequestMerge", async (carryOut) => (await act(), carryOut())),
        mergeThere: ({ pr }) => github.merge(github.pull(pr.number), "SQUASH"),
        onTrunk: (path) => github.git("show", `main:${path}`),
        fork: () => github.addFork("person/app"),
        review: ({ pr }, body) => github.addReview(github.pull(pr.number), { author: "acme", body }),
        letPersonWrite: () => (github.permission = "WRITE"),
        [Symbol.asyncDispose]: () => github[Symbol.asyncDispose](),
      };
    },
  },
  gitea: {
    test: testWith("gitea"),
    async open(factory, permission) {
      const gitea = await openGitea(factory, { permission });
      const { api } = gitea;
      return {
        commitToTrunk: (files) => gitea.commit("main", files),
        push: ({ branch }, files) => gitea.commit(branch, files),
        beforeMergeCall: (act) => gitea.intercept(/^POST .*\/merge$/, async (carryOut) => (await act(), carryOut())),
        mergeThere: async ({ pr }) =>
          expect(await gitea.merge(pr.number, { delete_branch_after_merge: true })).toBeNull(),
        onTrunk: (path) => gitea.fileAt("main", path),
        fork: async () => (await api("POST", "forks", {}, "person")).clone_url,
        review: ({ pr }, body) => api("POST", `pulls/${pr.number}/reviews`, { event: "COMMENT", body }),
        letPersonWrite: () => api("PUT", "collaborators/person", { permission: "write" }),
        [Symbol.asyncDispose]: () => gitea[Symbol.asyncDispose](),
      };
    },
  },
};

const WAITS_WHEN_MOVED =
  'if test -f moved.txt; then touch "$SIGNALS/gating"; until test -e "$SIGNALS/go"; do sleep 0.05; done; fi';

for (const [name, { test, open }] of Object.entries(FORGES)) {
  test(`${name}: one pull request, a push after the read refuses the merge, and a merge made there is noticed and cleaned`, async () => {
    await using factory = await openFactory({
      remote: name === "github",
      config: { checks: { ...CHECKS, build: WAITS_WHEN_MOVED } },
      settings: { timers: { poll: "500ms" } },
    });
    await using forge = await open(factory);
    const [ours, theirs] = [await factory.take("ours"), await factory.take("theirs")];
    factory.commit({ "answer.txt": "right\n" }, ours.checkout);
    factory.commit({ "theirs.txt": "theirs\n" }, theirs.checkout);
    const { pr } = (await factory.ok(["ship", ours.id])).channel;
    const other = (await factory.ok(["ship", theirs.id])).channel;
    expect(pr.draft).toBe(false);

    await factory.ok(["review", ours.id]);
    await forge.commitToTrunk({ "moved.txt": "moved\n" });
    const merging = factory.wayari(["merge", ours.id]);
    await factory.marked("gating");
    await forge.push(ours, { "late.txt": "late\n" });
    factory.signal("go");
    expect((await merging).reason).toBe("head-moved");
    expect(await forge.onTrunk("answer.txt")).toBe("none yet");

    expect((await factory.ok(["ship", ours.id])).channel.pr).toEqual(pr);
    expect((await factory.wayari(["merge", ours.id])).reason).toBe("head-moved");
    await factory.ok(["review", ours.id]);
    if (forge.beforeMergeCall) {
      // Wayari has had its last look, so only the pin can stop this one.
      forge.beforeMergeCall(() => forge.push(ours, { "later.txt": "later\n" }));
      expect((await factory.wayari(["merge", ours.id])).reason).toBe("head-moved");
      expect(await forge.onTrunk("answer.txt")).toBe("none yet");
      await factory.ok(["ship", ours.id]);
      await factory.ok(["review", ours.id]);
    }
    await factory.ok(["merge", ours.id]);
    expect(await Promise.all(["answer.txt", "late.txt", "moved.txt"].map(forge.onTrunk))).toEqual([
      "right",
      "late",
      "moved",
    ]);

    await forge.mergeThere(other);
    await factory.until(theirs.id, "merged");
    expect((await factory.ok(["clean"])).removed).toHaveLength(2);
  });

  if (name === "local") continue;
  test(`${name}: a fork's pull request goes to its parent when asked, and waits for somebody who may merge there`, async () => {
    await using factory = await openFactory({ remote: name === "github", settings: { timers: { poll: "500ms" } } });
    await using forge = await open(factory, "read");
    factory.git(["remote", "rename", "origin", "upstream"]);
    factory.git(["remote", "add", "origin", await forge.fork()]);
    await forge.commitToTrunk({ "newer.txt": "newer\n" });
    const { questions } = (await factory.wayari(["doctor"])).data;
    expect(questions.find((question) => question.name === "forge").message).toContain(
      "stays in person/app; --base upstream/main",
    );

    const first = await factory.take("first", "--base", "upstream/main");
    expect(factory.git(["show", "HEAD:newer.txt"], first.checkout)).toBe("newer");
    factory.commit({ "answer.txt": "one\n" }, first.checkout);
    const { channel } = await factory.ok(["ship", first.id]);
    expect(channel.pr.url).toMatch(/acme\/app\/pulls?\/1$/);
    expect((await factory.wayari(["merge", first.id])).message).toContain("a maintainer must");
    await forge.review(channel, "Looks odd");
    expect((await eventually(() => factory.events(first.id, "comments-seen")[0])).comments).toMatchObject([
      { trusted: true },
    ]);

    expect((await factory.wayari(["take", "second", "--after", first.id])).reason).toBe("other-trunk");
    factory.git(["config", "wayari.upstream", "upstream"]);
    const second = await factory.take("second", "--after", first.id);
    factory.commit({ "answer.txt": "two\n" }, second.checkout);
    await factory.ok(["ship", second.id]);
    await forge.mergeThere(channel);
    await factory.until(first.id, "merged");
    await forge.letPersonWrite();
    await factory.ok(["merge", second.id]);
    expect(await forge.onTrunk("answer.txt")).toBe("two");
    expect(factory.git(["branch", "--remotes", "--list", "upstream/channel/*"])).toBe("");
  });
}
