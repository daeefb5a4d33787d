import { writeFileSync } from "node:fs";
import { behaviourSentence, findingLine, forgeConcerns, shipConcerns } from "../core/ship/attention.ts";
import { isTaken, type Channel } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { followUpCause } from "../core/ship/follow-ups.ts";
import type { Surface } from "../core/ship/inspection.ts";
import { blocks, codeSpan, fenced, section } from "../core/markdown.ts";
import { builderNotes, changeSentence, gateRemarks, gateSentence, modelsOf, receipts } from "../core/ship/receipts.ts";
import { reviewSentence, standingFindings, type Finding } from "../core/ship/review.ts";
import { costOf, costPhrase, type Plan } from "../core/money/spend.ts";
import { count, headline, indented, listed, short, unique } from "../core/text.ts";
import { isGreen } from "../core/checks/verdict.ts";
import { viewOf, type ChannelView } from "../core/channel/view.ts";
import { readChannel } from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
import { readText } from "../system/files.ts";
import { channelField, defineVerb, flag } from "./verb.ts";

/** The commit that a person last read, which `merge` is pinned to. */
export const shownCommit = (home: Home, id: string): string | null => readText(home.channel(id, "shown")) || null;

/** Each part has its share of a screen, unless the read is `full`. */
function terminalRead(channel: Channel, view: ChannelView, head: string, plan: Plan | null, full: boolean): string {
  const part = (title: string, lines: readonly string[], most: number): string => {
    const shown = full ? lines : lines.slice(0, most).map((line) => headline(line, 320));
    const rest = lines.length > shown.length ? [`and ${lines.length - shown.length} more, which --full shows`] : [];
    return lines.length > 0 ? `${title}\n${indented([...shown, ...rest].join("\n"))}` : "";
  };
  const notes = (kind: "summary" | "doubt"): string[] =>
    builderNotes(channel, kind)
      .map(({ member, text }) => `${member}${kind === "doubt" ? " doubts" : ""}: ${text}`)
      .toReversed();
  const { gates, shifts, followUps, pushError } = channel;
  const [change, inspection] = [channel.changes[head], channel.inspections[head]];
  const gate = gates.findLast((run) => run.head === head) ?? gates.at(-1);
  const reds = gates.filter((run) => !isGreen(run)).length;
  const attention = [
    ...forgeConcerns(channel, "trusted"),
    ...shipConcerns(channel, head),
    ...(pushError ? [`The last push failed: ${pushError}`] : []),
    ...channel.requests.flatMap(({ answer, act }) => (answer === "approved" ? `You approved: ${act}` : [])),
    ...notes("doubt"),
    ...forgeConcerns(channel, "strangers"),
  ];
  const crew = unique(shifts.map((shift) => `${shift.member} on ${modelsOf(shift)}`));
  const record = [
    gate && `Gate: ${gateSentence(gate)}${reds > 0 ? ` (${reds} of ${count(gates.length, "gate")} red)` : ""}`,
    ...gateRemarks(channel, head).filter((remark) => !attention.includes(remark)),
    reviewSentence(channel, head),
    inspection && `Behaviour: ${behaviourSentence(inspection)}`,
    followUps.length > 0 && `Followed up on ${followUps.map(followUpCause).join("; then on ")}`,
    isTaken(channel) && "A person wrote this change.",
    shifts.length > 0 && `${count(shifts.length, "shift")}: ${listed(crew)}. Cost: ${costPhrase(costOf(shifts, plan))}`,
  ].filter((line) => typeof line === "string");
  const files = change?.files.map(({ path, added, removed }) => `${path}  +${added} -${removed}`) ?? [];
  const minor = standingFindings(channel, head).filter(({ severity }) => severity === "note");
  return blocks(
    `${view.id} at ${short(head)} is ${view.state}: ${view.activity}${view.pr ? `\n${view.pr.url}` : ""}`,
    part("Needs your attention", attention, 8) || (channel.readyHead && "Nothing needs your attention."),
    part("Goal", [channel.goal], 1),
    part("What the builders say they did", notes("summary"), 2),
    part("The reviewer's notes", minor.map(findingLine), 2),
    change && part(changeSentence(change), files, 6),
    part("From the record", record, Infinity),
  );
}

interface Read {
  channel: ChannelView;
  head: string;
  findings: Finding[];
  behaviour: Surface[];
}

/** The read that a person merges on. It notes the commit that they were shown. */
export function readReview(home: Home, channel: Channel, full = false, byPerson = true): Envelope<Read> {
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
  const findings = standingFindings(channel, head);
  const data = { channel: view, head, findings, behaviour: channel.inspections[head]?.surfaces ?? [] };
  return { ...ok(view.state, terminalRead(channel, view, head, plan, full), data, next), markdown };
}

export const review = defineVerb({
  runsIn: "caller",
  input: { channel: channelField, full: flag("Cut nothing short to fit a screen.") },
  positionals: ["channel"],
  run: ({ channel, full }, { home, sitter }) =>
    readReview(home, requireBranch(readChannel(home, channel)), full, !sitter),
});
