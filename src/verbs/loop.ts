import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Channel } from "../core/channel/channel.ts";
import { huntSentence } from "../core/channel/decide-reading.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { pathAndLine, SEVERITIES } from "../core/knowledge/findings.ts";
import { newIn, quietStreak, type Sighting } from "../core/dispatch/hunts.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { headline, shellLine } from "../core/text.ts";
import { viewOf } from "../core/channel/view.ts";
import { pinSighting } from "../dispatch/hunter.ts";
import { readChannel } from "../store/channels.ts";
import { channelsWhere } from "../store/digests.ts";
import { liveChannel } from "./answers.ts";
import { windDown } from "./kill.ts";
import { planOpening } from "./opening.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, prose, repoField, type Call, type DaemonCall } from "./verb.ts";

const HELP = "wayari loop --help";

function loopAnswer(channel: Channel, reason: string, notes: string[] = []): Envelope {
  const { id, passes, huntEnd, threadIssue } = channel;
  const view = viewOf(channel);
  const lines = passes.flatMap((pass, index) => [
    `Pass ${index + 1}, by ${pass.by}: ${newIn([pass]).length} new of ${pass.findings.length}`,
    ...pass.findings.map(
      (found) =>
        `  ${found.isNew ? found.severity : "seen before"} ${pathAndLine(found)}: ${headline(found.text, 300)}`,
    ),
  ]);
  const loop = { id, passes, quiet: quietStreak(passes), ended: huntEnd, thread: threadIssue?.url ?? null };
  const message = [`${id}: ${view.activity}.`, ...lines, ...notes, ...(threadIssue ? [threadIssue.url] : [])].join(
    "\n",
  );
  return ok(reason, message, { channel: view, loop }, view.next);
}

/** The one that is named, or else the repository's only running loop. To `show`, its latest hunt will do. */
async function loopMeant(
  call: Call,
  action: string,
  word?: string,
  repo?: string,
  flags: string[] = [],
): Promise<Channel> {
  if (word !== undefined) {
    const channel = readChannel(call.home, word);
    if (channel.kind === "loop" || (channel.kind === "hunt" && action === "show")) return channel;
    wrongCall("no-loop", `${channel.id} is not a loop.`, `wayari status ${channel.id}`);
  }
  const { repository } = await placeOf(call, repo);
  const all = channelsWhere(call.home, ({ commonDir, kind }) => kind && commonDir === repository.commonDir);
  const running = all.filter(({ kind, huntEnd, ending }) => kind === "loop" && !huntEnd && !ending);
  if (running.length > 1)
    refuse(
      "which-loop",
      "Several loops run here. Name one.",
      ...running.map(({ id }) => shellLine(["wayari", "loop", action, id, ...flags])),
    );
  return (
    running[0] ??
    all.findLast(({ kind }) => kind === "loop" || (kind === "hunt" && action === "show")) ??
    refuse("no-loop", "This repository has no loop.", 'wayari loop start "<what to hunt for>"')
  );
}

async function recordPass(
  call: DaemonCall,
  id: string,
  typed: string[],
  severity: Sighting["severity"],
): Promise<void> {
  const { root, commonDir } = call.factory.channel(id).repository;
  const here = await placeOf(call, undefined).catch(() => null);
  const { git, head, pathOf } = here?.repository.commonDir === commonDir ? here : await placeOf(call, root);
  const sightings = typed.map((finding) => {
    const [, name, line, text] = /^(.+?):(\d+)(?::\d+)?:?\s+(\S[^]*)$/.exec(finding.trim()) ?? [];
    if (!name || !text) wrongCall("usage", `--finding takes "<path>:<line> <text>", not "${finding}".`, HELP);
    const path = pathOf(name);
    if (!existsSync(join(git.dir, path))) wrongCall("no-path", `${git.dir} has nothing at ${path}.`, HELP);
    return { path, line: Number(line) || null, severity, text };
  });
  const channel = liveChannel(call, id);
  if (channel.huntEnd) refuse("loop-ended", `${id} is over: ${huntSentence(channel)}.`, `wayari loop show ${id}`);
  for (const sighting of sightings) pinSighting(call.home, channel, sighting, "a person", head);
  call.factory.record(id, { type: "pass-recorded", sightings });
}

export const loop = defineVerb({
  runsIn: "daemon",
  input: {
    action: described(z.optional(z.enum(["start", "pass", "show", "stop"])), "start, pass, stop, or by default show."),
    subject: z.optional(prose("For start, what to hunt for. Otherwise the loop's channel.")),
    finding: described(z.optional(z.array(prose(""))), 'What a pass found, each as "<path>:<line> <text>".'),
    severity: described(z.optional(z.enum(SEVERITIES)), "Theirs. The default is should-fix."),
    repo: repoField,
  },
  positionals: ["action", "subject"],
  takesSentence: true,
  async inCaller({ action = "show", subject, finding, repo }, call, send) {
    if (finding && action !== "pass") wrongCall("usage", "--finding goes with wayari loop pass.", HELP);
    return action === "show" ? loopAnswer(await loopMeant(call, action, subject, repo), "loop") : send();
  },
  async run({ action = "show", subject, finding = [], severity, repo }, call) {
    const { factory } = call;
    if (action === "start") {
      if (!subject) wrongCall("usage", "wayari loop start needs what to hunt for.", HELP);
      const { opening, notes } = await planOpening(call, { goal: subject, repo, builders: 0, kind: "loop" });
      factory.open({ type: "opened", opening, staffing: null }, call.env);
      return loopAnswer(factory.channel(opening.id), "started", notes);
    }
    // Without its findings, the command that a refusal offers would record a quiet pass.
    const flags = [...finding.flatMap((one) => ["--finding", one]), ...(severity ? ["--severity", severity] : [])];
    const { id } = await loopMeant(call, action, subject, repo, flags);
    if (action === "pass") await recordPass(call, id, finding, severity ?? "should-fix");
    if (action !== "stop") return loopAnswer(factory.channel(id), "recorded");
    if (!liveChannel(call, id).huntEnd) factory.record(id, { type: "loop-stopped" });
    return loopAnswer(await windDown(call, id), "stopped");
  },
});
