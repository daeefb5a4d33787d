import { writeFileSync } from "node:fs";
import { isTaken, type Channel } from "../core/channel.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { blocks, codeSpan } from "../core/markdown.ts";
import {
  builderNotes,
  changeSentence,
  gateRemarks,
  gateSentence,
  modelsOf,
  receipts,
  tokensOf,
} from "../core/receipts.ts";
import { costOf, costPhrase, type Plan } from "../core/spend.ts";
import { indented, short } from "../core/text.ts";
import { viewOf, type ChannelView } from "../core/view.ts";
import { readChannel } from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
import { readText } from "../system/files.ts";
import { channelField, defineVerb } from "./verb.ts";

const MOST_FILES = 15;

/** The commit that a person last read, which `merge` is pinned to. */
export const shownCommit = (home: Home, id: string): string | null => readText(home.channel(id, "shown")) || null;

function terminalRead(channel: Channel, view: ChannelView, head: string, plan: Plan | null): string {
  const part = (title: string, lines: readonly string[]): string =>
    lines.length > 0 ? `${title}\n${indented(lines.join("\n"))}` : "";
  const notes = (kind: "summary" | "doubt"): string[] =>
    builderNotes(channel, kind).map(({ member, text }) => `${member}: ${text}`);
  const change = channel.changes[head];
  const files =
    change?.files.slice(0, MOST_FILES).map(({ path, added, removed }) => `${path}  +${added} -${removed}`) ?? [];
  const shifts = channel.shifts.map(
    (shift) => `${shift.member} on ${modelsOf(shift)}: ${shift.outcome?.kind ?? "at work"}; tokens ${tokensOf(shift)}`,
  );
  return blocks(
    `${view.id} at ${short(head)} is ${view.state}: ${view.activity}${view.pr ? `\n${view.pr.url}` : ""}`,
    part("Goal", [channel.goal]),
    part("The gate noted", gateRemarks(channel, head)),
    part("The last push failed", channel.pushError ? [channel.pushError] : []),
    part("Doubts", notes("doubt")),
    part(
      "Approved by you",
      channel.requests.filter(({ answer }) => answer === "approved").map(({ act }) => act),
    ),
    part("What the builders say they did", notes("summary")),
    change && part(changeSentence(change), files),
    part(
      "Gates",
      channel.gates.map((run, index) => `${index + 1}. ${run.stage}: ${gateSentence(run)}`),
    ),
    part("Shifts", isTaken(channel) ? ["None: a person wrote this change."] : shifts),
    part("Cost", [costPhrase(costOf(channel.shifts, plan))]),
  );
}

/** The read that a person merges on. It notes the commit that they were shown. */
export function readReview(
  home: Home,
  channel: Channel,
): Envelope<{ channel: ChannelView; head: string; findings: never[] }> {
  const { id, readyHead, ending } = channel;
  const view = viewOf(channel);
  const plan = readPlan(home);
  const head = readyHead ?? channel.head;
  writeFileSync(home.channel(id, "shown"), head);
  const next =
    readyHead && !ending && !channel.hold && channel.words.length === channel.wordsShipped
      ? [`wayari merge ${id} --head ${head}`, `wayari diff ${id}`]
      : view.next;
  const markdown = blocks(
    `# Review of ${id}`,
    `At ${codeSpan(head)}, ${view.state}: ${codeSpan(view.activity)}`,
    view.pr?.url,
    receipts(channel, head, plan),
  );
  return {
    ...ok(view.state, terminalRead(channel, view, head, plan), { channel: view, head, findings: [] }, next),
    markdown,
  };
}

export const review = defineVerb({
  runsIn: "caller",
  input: { channel: channelField },
  positionals: ["channel"],
  run: ({ channel }, { home }) => readReview(home, readChannel(home, channel)),
});
