import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { movableClock } from "../support/clock.ts";
import { CHECKS, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";
import { githubToken, noise } from "../support/tokens.ts";

const crewTest = testWith("tmux");
const everythingOnRemote = (factory) => factory.git(["cat-file", "--batch-all-objects", "--batch"], factory.origin);
const onRemote = (factory, branch) =>
  factory.git(["for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`], factory.origin);

testWith("tmux", "gh")(
  "what a check prints, an agent says and a checkpoint finds reaches the remote and the forge without secrets or the home path",
  async () => {
    const [variable, password, copied, homeName] = ["variable", "password", "copied", "home"].map((seed) =>
      noise(seed, 20),
    );
    await using factory = await openFactory({
      remote: true,
      homeName,
      settings: { timers: { push: "400ms" } },
      env: { SERVICE_TOKEN: variable, QUEUE: `amqp://app:${password}@queue.test`, PLAIN: githubToken() },
      files: { ".gitignore": ".env\n" },
      config: {
        copy: ".env",
        checks: { ...CHECKS, tests: `env; cat .env || exit; echo "at $PWD/answer.txt:1"; ${CHECKS.tests}` },
      },
      agent: `
      case $shift_number in
        1) cp .env .env.backup; echo MINE=1 >> .env; echo draft > draft.txt; mark quiet; await saved; exit ;;
        2) rm .env.backup draft.txt; save answer.txt wrong ;;
        3) mark task "$(cat "$WAYARI_TASK")"; save answer.txt right ;;
      esac
      wayari done --summary "Used $SERVICE_TOKEN in $HOME/notes" --doubt "$(cat .env)"`,
    });
    const clock = movableClock(factory);
    await using github = await openGitHub(factory);
    writeFiles(factory.repo, { ".env": `ANYTHING=${copied}\n` });
    const { id } = await factory.start(`fix the answer, which is wrong for the account that has the key ${variable}`);
    await factory.marked("quiet");
    expect(factory.events(id, "checkpointed")).toEqual([]);
    clock.advance("9m");
    const checkpoint = `agent/${id}/builder-1-checkpoint`;
    await eventually(() => onRemote(factory, checkpoint));
    expect(factory.events(id, "checkpointed")).toMatchObject([{ leftOut: [".env.backup"] }]);
    expect(factory.events(id, "shift-ended")).toEqual([]);
    factory.signal("saved");
    const { head } = await factory.until(id, "ready");
    await eventually(() => onRemote(factory, `channel/${id}`) === head);
    expect(readFileSync(join(factory.repo, ".env"), "utf8")).toBe(`ANYTHING=${copied}\n`);

    expect(await factory.marked("task")).toMatch(/at \.\/answer\.txt:1\nexpected the right answer/);
    expect(factory.git(["show", "--stat", checkpoint], factory.origin)).toMatch(
      /copied ones among them[^]*Left out.*\.env\.backup[^]*draft\.txt +\| 1 \+\n 1 file/,
    );
    await eventually(() => github.comments.length > 0);
    const thread = JSON.stringify(await factory.ok(["thread"]));
    expect(thread).toContain(id);
    expect([password, githubToken()].filter((printed) => thread.includes(printed))).toEqual([]);
    const texts = [everythingOnRemote(factory), JSON.stringify(github.requests)];
    for (const text of texts) expect(text).toContain("Used [redacted] in ~/notes");
    expect(
      [variable, password, copied, homeName, githubToken()].filter((secret) => texts.join("").includes(secret)),
    ).toEqual([]);
  },
);

crewTest(
  "a secret in an agent's commit holds unpushed, and resume rebuilds the commits and keeps the old ones",
  async () => {
    const [inFile, inMessage, inName, inBinary] = ["file", "message", "name", "binary"].map((seed) =>
      githubToken(seed),
    );
    await using factory = await openFactory({
      remote: true,
      settings: { timers: { push: "400ms" } },
      agent: `
      if [ $shift_number = 1 ]; then
        branch=$(git branch --show-current); git switch -q --detach
        save notes.txt "++ b/${inFile}"; save notes.txt gone
        printf '\\0${inBinary}' > data.bin; echo kept > ${inName}.txt; git add --all; git commit -qm "Use ${inMessage}"
        git switch -qC "$branch"; await never
      fi
      save answer.txt right; wayari done`,
    });
    const { id } = (await factory.wayari(["start", "fix the answer"])).data.channel;
    const { hold } = await factory.until(id, "held");
    expect(hold.reason).toBe("secret");
    for (const place of ["notes.txt", "data.bin", "a commit message", "a file's name"])
      expect(hold.message).toContain(place);

    await factory.ok(["resume", id]);
    const { head } = await factory.until(id, "ready");
    await eventually(() => onRemote(factory, `channel/${id}`) === head);
    const seen = everythingOnRemote(factory) + hold.message;
    expect([inFile, inMessage, inName, inBinary].filter((secret) => seen.includes(secret))).toEqual([]);
    expect(factory.git(["show", `${head}:[redacted].txt`])).toBe("kept");
    expect(factory.git(["log", "--patch", "--glob=refs/wayari/kept"])).toContain(inFile);
  },
);

test("a value on the trunk is no secret, and approve lets a false alarm through", async () => {
  const [old, sample] = [githubToken("old"), githubToken("sample")];
  await using factory = await openFactory({ remote: true, files: { "fixture.txt": old } });
  const { id, checkout } = await factory.take();
  factory.commit({ "again.txt": old, "sample.txt": sample }, checkout);
  expect((await factory.wayari(["ship", id])).data.channel.hold.message).toMatch(
    /secret: a GitHub token in sample\.txt\. /,
  );
  expect(everythingOnRemote(factory)).not.toContain(sample);
  await factory.ok(["approve", (await factory.ok(["status"])).requests[0].id]);
  await factory.until(id, "ready");
  expect(everythingOnRemote(factory)).toContain(sample);
  expect(readFileSync(join(checkout, "sample.txt"), "utf8")).toBe(sample);
});
