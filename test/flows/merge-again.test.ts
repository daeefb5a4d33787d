/** A merge that cannot go ahead says why, and its next line leads on. */

import { expect } from "vitest";
import { openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

testWith("gh")("a mended conflict is flattened only when asked, past red CI, a late push and outages", async () => {
  await using factory = await openFactory({ remote: true });
  await using github = await openGitHub(factory, { methods: ["REBASE"], checks: [{ name: "unit" }] });
  const { id, checkout, branch } = await factory.take();
  factory.commit({ "answer.txt": "ours\n" }, checkout);
  const theirs = github.commit("main", { "answer.txt": "theirs\n" });
  factory.git(["fetch", "origin"]);
  factory.git(["merge", "--no-commit", "--strategy=ours", theirs], checkout);
  const mended = factory.commit({ "answer.txt": "both\n" }, checkout);
  const { head } = (await factory.ok(["ship", id])).channel;
  const follow = ({ next }) => factory.wayari(next[0].split(" ").slice(1));

  const url = `${github.url}.git`;
  factory.git(["config", `url.${factory.root}/gone.insteadOf`, url]);
  factory.git(["config", "--global", "--unset", `url.${factory.origin}.insteadOf`]);
  const down = await factory.wayari(["merge", id, "--head", head]);
  expect(down).toMatchObject({ reason: "remote-unreachable", next: [`wayari merge ${id} --head ${head}`] });
  expect(down.message).toMatch(/^git could not fetch main from origin[^]*Nothing merged\. Run the same merge again/);
  factory.git(["config", "--unset", `url.${factory.root}/gone.insteadOf`]);
  factory.git(["config", `url.${factory.origin}.insteadOf`, url]);

  const differs = await follow(down);
  expect(differs).toMatchObject({ reason: "rebase-differs", next: [`wayari merge ${id} --flatten --head ${head}`] });
  expect(github.tip(branch)).toBe(head);

  // The flat commit is a new one, so the checks of the one before do not count for it.
  github.checks = (at) => [{ name: "unit", conclusion: at === head ? "SUCCESS" : "FAILURE" }];
  expect((await follow(differs)).reason).toBe("checks-failed");
  expect(github.git("rev-parse", `${branch}^`, `${branch}^{tree}`)).toBe(
    factory.git(["rev-parse", theirs, `${head}^{tree}`]),
  );

  // More work on the same line, and somebody else's commit, join the flat one with no conflict.
  github.checks = [{ name: "unit" }];
  github.commit(branch, { "late.txt": "late\n" });
  expect((await follow(differs)).reason).toBe("head-moved");
  factory.commit({ "answer.txt": "both, better\n" }, checkout);
  const { readyHead } = (await factory.ok(["ship", id])).channel;
  expect(factory.git(["rev-list", readyHead])).toContain(mended);

  github.fail("PullRequestMerge");
  expect((await factory.wayari(["merge", id, "--flatten"])).reason).toBe("merge-unconfirmed");
  github.intercept("PullRequestMerge", async (carryOut) => {
    await carryOut();
    github.fail("WayariPullRequest");
    return { status: 504, body: { message: "Timeout" } };
  });
  const unanswered = await factory.wayari(["merge", id, "--flatten"]);
  expect(unanswered).toMatchObject({ reason: "merge-unconfirmed", message: expect.stringContaining("502") });
  expect((await follow(unanswered)).reason).toBe("merged");
  expect(github.named("PullRequestMerge")).toHaveLength(2);
  expect(github.pulls).toMatchObject([{ method: "REBASE" }]);
  expect(github.git("show", "main:answer.txt", "main:late.txt")).toBe("both, better\nlate");
  expect(factory.events(id, "merged")).toMatchObject([{ head: readyHead }]);
});
