import { expect } from "vitest";
import { CHECKS, eventually, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "gh");

test("a goal becomes one pull request on GitHub and merges, and nothing private leaves the machine", async () => {
  const secret = ["ghp", "Zq8".repeat(12)].join("_");
  await using factory = await openFactory({
    remote: true,
    settings: { timers: { poll: "500ms" } },
    homeName: "home-of-marker",
    repoName: "home-of-marker/app",
    config: {
      checks: {
        ...CHECKS,
        tests: 'if grep -q wrong answer.txt; then echo "$PWD/answer.txt is wrong, see $HOME/notes"; exit 1; fi',
      },
    },
    files: { ".github/workflows/ci.yml": "on: pull_request\n" },
    agent: `
      if [ $shift_number = 1 ]; then save answer.txt wrong; else save answer.txt right; fi
      wayari done --summary "Mended $PWD/answer.txt" --doubt "I read ${secret} in $HOME/notes"`,
  });
  await using github = await openGitHub(factory, { methods: ["SQUASH", "MERGE"] });
  for (const write of ["PullRequestReadyForReview", "createComment", "PullRequestMerge"])
    github.intercept(write, (carryOut) => carryOut().then(() => ({ status: 504, body: { message: "Timeout" } })));

  const { id } = await factory.start(`fix the answer\nwith ${secret} from ${factory.home}/notes`);
  const ready = await factory.until(id, "ready");
  expect(ready.pr).toEqual({ number: 1, url: "https://github.com/acme/app/pull/1", draft: false });
  expect(github.pulls).toMatchObject([{ branch: `channel/${id}`, base: "main", draft: false }]);
  expect(github.named("createPull")).toMatchObject([{ body: { draft: true } }]);
  expect(github.pulls[0].body).toMatch(/Mended (?:\.\/)?answer\.txt[^]*\*\*red\*\*[^]*green/);

  const early = await factory.wayari(["merge", id]);
  expect(early).toMatchObject({ reason: "checks-not-started" });
  expect(early.next).toContain(`wayari merge ${id} --on-local-gate`);
  github.checks = [{ name: "test" }];
  expect((await factory.ok(["merge", id])).channel.state).toBe("merged");
  expect(github.named("PullRequestMerge")).toMatchObject([
    { body: { variables: { input: { expectedHeadOid: ready.head, mergeMethod: "SQUASH" } } } },
  ]);
  expect(github.git("show", "main:answer.txt")).toBe("right");
  expect(github.pushesTo(`channel/${id}`)).toBeGreaterThan(0);
  expect(github.pushesTo("main")).toBe(0);
  expect(factory.git(["show", "main:answer.txt"])).toBe("none yet");

  await eventually(() => github.comments.some(({ body }) => /merged/i.test(body)));
  expect(github.comments).toHaveLength(1);
  expect(github.named("PullRequestReadyForReview")).toHaveLength(1);
  expect(github.pulls[0].body).toMatch(/## Each builder's task[^]*# Task for builder-1[^]*answer\.txt is wrong/);

  const sent = JSON.stringify(github.requests) + github.git("log", "--all", "--patch");
  expect(sent).not.toContain("home-of-marker");
  expect(sent).not.toContain(secret);
  expect((await factory.ok(["clean"])).removed).toHaveLength(2);
  expect(factory.daemonLog().match(/^\d{4}-.*/gm)).toEqual([expect.stringContaining("504")]);
});
