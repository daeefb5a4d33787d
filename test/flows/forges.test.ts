/** What every forge must do alike, and what polling GitHub costs. */

import { expect, onTestFinished, vi } from "vitest";
import { Gh } from "../../src/forge/github-cli.ts";
import { pulseOf } from "../../src/forge/github-pulse.ts";
import { CHECKS, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("gh");

/** How a person reaches each forge without Wayari. */
const FORGES = {
  local: async (factory) => ({
    commitToTrunk: (files) => factory.commit(files),
    push: ({ checkout }, files) => factory.commit(files, checkout),
    mergeThere: ({ branch }) => factory.git(["merge", "--no-edit", branch]),
    onTrunk: (path) => factory.git(["show", `main:${path}`]),
    [Symbol.asyncDispose]: async () => undefined,
  }),
  async github(factory) {
    const github = await openGitHub(factory, { methods: ["SQUASH"] });
    return {
      commitToTrunk: (files) => github.commit("main", files),
      push: ({ branch }, files) => github.commit(branch, files),
      mergeThere: ({ pr }) => github.merge(github.pull(pr.number), "SQUASH"),
      onTrunk: (path) => github.git("show", `main:${path}`),
      [Symbol.asyncDispose]: () => github[Symbol.asyncDispose](),
    };
  },
};

const WAITS_WHEN_MOVED =
  'if test -f moved.txt; then touch "$SIGNALS/gating"; until test -e "$SIGNALS/go"; do sleep 0.05; done; fi';

for (const [name, open] of Object.entries(FORGES)) {
  test(`${name}: one pull request, a push after the read refuses the merge, and a merge made there is noticed and cleaned`, async () => {
    await using factory = await openFactory({
      remote: name !== "local",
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
    forge.commitToTrunk({ "moved.txt": "moved\n" });
    const merging = factory.wayari(["merge", ours.id]);
    await factory.marked("gating");
    forge.push(ours, { "late.txt": "late\n" });
    factory.signal("go");
    expect((await merging).reason).toBe("head-moved");
    expect(forge.onTrunk("answer.txt")).toBe("none yet");

    expect((await factory.ok(["ship", ours.id])).channel.pr).toEqual(pr);
    expect((await factory.wayari(["merge", ours.id])).reason).toBe("head-moved");
    await factory.ok(["review", ours.id]);
    await factory.ok(["merge", ours.id]);
    expect(["answer.txt", "late.txt", "moved.txt"].map(forge.onTrunk)).toEqual(["right", "late", "moved"]);

    forge.mergeThere(other);
    await factory.until(theirs.id, "merged");
    expect((await factory.ok(["clean"])).removed).toHaveLength(2);
  });
}

test("50 pull requests share one query a poll, one that is gone hides no other, and a spent limit stops all calls", async () => {
  await using factory = await openFactory({ remote: true });
  await using github = await openGitHub(factory);
  const head = github.tip("main");
  const numbers = Array.from({ length: 50 }, (_, index) => index + 1);
  for (const number of numbers.slice(1))
    github.pulls.push({ number, state: "CLOSED", base: "main", draft: false, frozenHead: head, mergeCommit: null });
  const gh = new Gh({ host: "github.com", owner: "acme", name: "app" }, factory.env, 60_000);
  const every = 120_000;
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const round = async () => {
    const pulses = [];
    for (const number of numbers) {
      vi.setSystemTime(Date.now() + every / numbers.length);
      pulses.push(await pulseOf(gh, number, every).catch((error) => error));
    }
    return pulses;
  };

  await round();
  const before = await round();
  github.pull(7).draft = true;
  const changed = (await round()).flatMap(({ state }, index) => (state === before[index].state ? [] : index + 1));
  expect(changed).toEqual([7]);
  expect(github.requests).toHaveLength(3);

  github.allowance = { remaining: 0, reset: Math.ceil((Date.now() + 2.5 * every) / 1000) };
  await round();
  expect((await round())[9].message).toContain("rate limit");
  expect(github.requests.slice(3).map(({ path }) => path)).toEqual(["/graphql", "/rate_limit"]);
  await round();
  expect((await round())[9]).toEqual(before[9]);
});
