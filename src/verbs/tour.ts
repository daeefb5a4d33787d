/** The whole job on a sample repository, through the real command, in a directory that is thrown away. */

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ok, type Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import { wrongCall } from "../core/refusal.ts";
import { indented, shellLine, shellWord } from "../core/text.ts";
import type { ChannelView } from "../core/channel/view.ts";
import { Git } from "../system/git.ts";
import { attempt, complaint, findProgram } from "../system/process.ts";
import { requireGit, requireProgram } from "../system/programs.ts";
import { SAMPLE_GOAL, sampleFiles, SCRIPTED_AGENT } from "./tour-sample.ts";
import { defineVerb, type CallerCall } from "./verb.ts";

const LOOK_MS = 100;
const PATIENCE_MS = 120_000;

type Answer = Envelope<{
  channel: ChannelView;
  channels: ChannelView[];
  trunks: { commit: string; message: string }[];
}>;

async function makeSample(folder: string, env: Env): Promise<Git> {
  const git = new Git(join(folder, "sample"), env);
  for (const dir of [git.dir, join(folder, ".wayari")]) mkdirSync(dir);
  const files: Record<string, string> = {
    ".gitconfig": "[user]\n\tname = Wayari tour\n\temail = tour@localhost\n",
    "agent.sh": SCRIPTED_AGENT,
    ".wayari/settings.json": JSON.stringify({ agents: { scripted: { command: ["sh", join(folder, "agent.sh")] } } }),
  };
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
  for (const [path, text] of Object.entries(sampleFiles(shellWord(process.execPath))))
    writeFileSync(join(git.dir, path), text);
  await git.run(["init", "--quiet", "--initial-branch=main"]);
  await git.run(["add", "--all"]);
  await git.run(["commit", "--quiet", "-m", "Add sign-in"]);
  return git;
}

async function play({ self, progress, signal }: CallerCall, folder: string, env: Env): Promise<ChannelView> {
  const git = await makeSample(folder, env);
  const [node = "", ...entry] = self;
  const wayari = async (...words: string[]): Promise<Answer> => {
    const ran = await attempt(node, [...entry, ...words, "--json"], { env, cwd: git.dir });
    return ran.stdout ? (JSON.parse(ran.stdout) as Answer) : wrongCall("tour-failed", complaint(ran), "wayari doctor");
  };
  const show = async (narration: string, ...words: string[]): Promise<Answer> => {
    signal.throwIfAborted();
    progress(`\n${narration}\n\n  $ ${shellLine(["wayari", ...words])}`);
    const answer = await wayari(...words);
    if (answer.status !== "ok") wrongCall("tour-failed", answer.message, "wayari doctor");
    progress(indented(answer.message));
    return answer;
  };

  const trunkVerdict = async (commit: string): Promise<string> => {
    for (
      const patience = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]);
      ;
      await sleep(LOOK_MS, null, { signal: patience })
    ) {
      const found = (await wayari("status")).data.trunks.find((trunk) => trunk.commit === commit);
      if (found) return found.message;
    }
  };

  try {
    await show(
      "1. Pick who works. Here it is a scripted agent: no model is called, and nothing is spent.",
      "lead",
      "script",
      "--agent",
      "scripted",
    );
    const story =
      "2. Name a goal. The script's first try is wrong, so the gate goes red and a fresh shift gets the failure.";
    const { id } = (await show(story, "do", SAMPLE_GOAL, "--wait")).data.channel;
    const merged = await show("3. Only you merge. Until now, main has not moved.", "merge", id);
    progress(`\n  $ git show main:sign-in.js\n${indented(await git.run(["show", "main:sign-in.js"]))}\n`);
    progress(
      `4. After every merge, the whole gate runs once more on the trunk.\n\n  ${await trunkVerdict(merged.data.channel.head)}\n`,
    );
    return merged.data.channel;
  } finally {
    for (const { id } of (await wayari("status")).data.channels) await wayari("kill", id);
    await wayari("stop");
  }
}

export const tour = defineVerb({
  runsIn: "caller",
  input: {},
  async run(_input, call) {
    await requireGit(call.env);
    requireProgram("tmux", call.env);
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "wayari-tour-")));
    call.progress(
      "A tour of Wayari, on a sample repository in a throw-away folder. The daemon, tmux, git and the gate are the real ones.",
    );
    try {
      const { id, state } = await play(call, folder, { PATH: call.env.PATH ?? "", HOME: folder });
      const install = findProgram("wayari", call.env)
        ? []
        : [`npm install --global ${shellWord(join(call.self[1] ?? "", "../.."))}`];
      const next = [
        ...install,
        "cd <your repository>",
        "wayari doctor",
        "wayari init",
        "wayari lead opus",
        'wayari start "<your goal>"',
      ];
      return ok(
        "toured",
        "That was the whole job, and the sample is gone again. Here is how to do it on your own repository.",
        { channel: { id, state } },
        next,
      );
    } finally {
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    }
  },
});
