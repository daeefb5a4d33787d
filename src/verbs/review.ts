import { writeFileSync } from "node:fs";
import { findingLine, forgeConcerns } from "../core/ship/attention.ts";
import type { Channel } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { blocks, codeSpan, fenced, section } from "../core/markdown.ts";
import { readOf, type Read } from "../core/ship/read.ts";
import { changeSentence, receipts } from "../core/ship/receipts.ts";
import { headline, indented, short } from "../core/text.ts";
import { viewOf, type ChannelView } from "../core/channel/view.ts";
import { readChannel } from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
import { readText } from "../system/files.ts";
import { channelField, defineVerb, flag } from "./verb.ts";

/** The commit that a person last read, which `merge` is pinned to. */
export const shownCommit = (home: Home, id: string): string | null => readText(home.channel(id, "shown")) || null;

/** Each part has its share of a screen, unless the read is `full`. */
function terminalRead(channel: Channel, view: ChannelView, read: Read, full: boolean): string {
  const part = (title: string, lines: readonly string[], most: number): string => {
    const shown = full ? lines : lines.slice(0, most).map((line) => headline(line, 320));
    const rest = lines.length > shown.length ? [`and ${lines.length - shown.length} more, which --full shows`] : [];
    return lines.length > 0 ? `${title}\n${indented([...shown, ...rest].join("\n"))}` : "";
  };
  const { attention, summaries, findings, record } = read;
  const change = channel.changes[read.head];
  const files = change?.files.map(({ path, added, removed }) => `${path}  +${added} -${removed}`) ?? [];
  const minor = findings.filter(({ severity }) => severity === "note");
  return blocks(
    `${view.id} at ${short(read.head)} is ${view.state}: ${view.activity}${view.pr ? `\n${view.pr.url}` : ""}`,
    part("Needs your attention", attention, 8) || (channel.readyHead && "Nothing needs your attention."),
    part("Goal", [channel.goal], 1),
    part("What the builders say they did", summaries, 2),
    part("The reviewer's notes", minor.map(findingLine), 2),
    change && part(changeSentence(change), files, 6),
    part("From the record", record, Infinity),
  );
}

/** The read that a person merges on. It notes the commit that they were shown. */
export function readReview(
  home: Home,
  channel: Channel,
  full = false,
  byPerson = true,
): Envelope<Read & { channel: ChannelView }> {
  const { id, readyHead, ending } = channel;
  const view = viewOf(channel);
  const plan = readPlan(home);
  const head = readyHead ?? channel.head;
  if (byPerson) writeFileSync(home.channel(id, "shown"), head);
  const next =
    readyHead && !ending && !channel.hold && channel.words.length === channel.wordsShipped
      ? [`wayari merge ${id} --head ${head}`, `wayari diff ${id}`]
      : view.next;
  const fromForge = [...forgeConcerns(channel, "trusted"), ...forgeConcerns(channel, "strangers")];
  const markdown = blocks(
    `# Review of ${id}`,
    `At ${codeSpan(head)}, ${view.state}: ${codeSpan(view.activity)}`,
    view.pr?.url,
    section("## Since it shipped", fromForge.length > 0 && fenced(fromForge.join("\n\n"))),
    receipts(channel, head, plan),
  );
  const read = readOf(channel, head, plan);
  return { ...ok(view.state, terminalRead(channel, view, read, full), { channel: view, ...read }, next), markdown };
}

export const review = defineVerb({
  runsIn: "caller",
  input: { channel: channelField, full: flag("Cut nothing short to fit a screen.") },
  positionals: ["channel"],
  run: ({ channel, full }, { home, sitter }) =>
    readReview(home, requireBranch(readChannel(home, channel)), full, !sitter),
});
