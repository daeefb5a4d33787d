/** What watching pull requests costs of GitHub's allowance. */

import { expect, onTestFinished, vi } from "vitest";
import { Gh } from "../../src/forge/github-cli.ts";
import { pollPullRequest } from "../../src/ship/poll.ts";
import { openedChannel } from "../support/channels.ts";
import { contextOf } from "../support/context.ts";
import { openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

testWith("gh")(
  "an hour of 50 open pull requests with CI red and at work costs under a tenth of the allowance, and nothing while it is spent",
  async () => {
    await using factory = await openFactory({ remote: true });
    await using github = await openGitHub(factory, { hasConflict: () => false });
    const head = github.tip("main");
    const opening = {
      repository: { root: factory.repo, commonDir: `${factory.repo}/.git` },
      trunk: {
        branch: "main",
        remote: "origin",
        forge: { kind: "github", host: "github.com", owner: "acme", name: "app" },
      },
    };
    const contexts = Array.from({ length: 50 }, (_, index) => {
      const number = index + 1;
      github.pulls.push({
        number,
        state: "OPEN",
        base: "main",
        draft: false,
        fork: null,
        frozenHead: head,
        mergeCommit: null,
      });
      const channel = openedChannel({ ...opening, id: `goal-${number}` });
      return contextOf(factory, { ...channel, step: "ready", readyHead: head, pr: { number } });
    });
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const every = contexts[0].settings.timers.poll;
    const errors = new Set();
    async function round() {
      vi.setSystemTime(Date.now() + every);
      const polling = [...contexts];
      const worker = async () => {
        for (let next; (next = polling.shift());)
          await pollPullRequest(next).catch(({ message }) => errors.add(message));
      };
      await Promise.all([worker(), worker(), worker(), worker()]);
    }

    // On every pull request, one more job ends between each poll and the next, and the second of them fails.
    const rounds = 3_600_000 / every;
    for (let done = 0; done < rounds; done += 1) {
      github.checks = Array.from({ length: rounds }, (_, n) => ({
        name: `job ${n}`,
        status: n < done ? "COMPLETED" : "QUEUED",
        conclusion: n === 1 ? "FAILURE" : "SUCCESS",
      }));
      if (done === 10) Object.assign(github.pull(7), { state: "MERGED", mergeCommit: head });
      if (done === 20) github.pulls.pop();
      await round();
    }
    expect(contexts.flatMap(({ channel }) => (channel.ending ? channel.id : []))).toEqual(["goal-7"]);
    expect([...errors]).toEqual([expect.stringContaining("PullRequest with the number of 50")]);
    expect(github.points).toBeGreaterThan(rounds);
    expect(github.points).toBeLessThanOrEqual(500);
    expect(github.requests.filter(({ path }) => path !== "/graphql")).toEqual([]);

    const before = github.requests.length;
    github.allowance = { remaining: 0, reset: Math.ceil((Date.now() + 3.5 * every) / 1000) };
    Object.assign(github.pull(8), { state: "MERGED", mergeCommit: head });
    for (let left = 3; left > 0; left -= 1) await round();
    expect(github.requests.slice(before).map(({ path }) => path)).toEqual(["/graphql", "/rate_limit"]);
    await round();
    expect(contexts[7].channel.ending).not.toBeNull();
  },
);

testWith("gh")("a secondary limit is waited out for as long as GitHub says, or else ever longer", async () => {
  await using factory = await openFactory({ remote: true });
  await using github = await openGitHub(factory, { host: "limited.example.test" });
  const gh = new Gh({ host: "limited.example.test", owner: "acme", name: "app" }, factory.env, 60_000);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const secondary = { status: 403, body: { message: "You have exceeded a secondary rate limit." } };
  const tooQuick = { status: 422, body: { message: "Validation Failed", errors: ["was submitted too quickly"] } };
  const waits = [];
  for (const answer of [secondary, tooQuick, secondary, { ...secondary, headers: { "Retry-After": "900" } }]) {
    github.intercept("/user", () => answer);
    const { until } = await gh.rest("GET", "user").catch((error) => error);
    waits.push((until - Date.now()) / 1000);
    await expect(gh.rest("GET", "user")).rejects.toThrow("rate limit");
    vi.setSystemTime(until);
  }
  expect(waits).toEqual([60, 120, 240, 900]);
  expect(await gh.rest("GET", "user")).toEqual({ login: "person" });
  expect(github.named("/user")).toHaveLength(5);
});
