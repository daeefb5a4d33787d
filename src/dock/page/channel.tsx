/** One channel: where it stands, what happened, what its crew is printing, and the merge sheet. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ThreadEntry } from "../../core/knowledge/thread.ts";
import type { ChannelView } from "../../core/channel/view.ts";
import { useVerb, type Status } from "./connection.ts";
import { Glyph } from "./glyph.tsx";
import {
  Blank,
  Commands,
  isAsking,
  lastPart,
  Notice,
  Pending,
  sentence,
  STATE_GLYPHS,
  useAction,
  useKeys,
} from "./parts.tsx";
import { Sheet } from "./sheet.tsx";
import { Talk } from "./talk.tsx";

const TABS = ["Timeline", "Output", "Review"] as const;
/** The next commands that the pane has a control for. */
const DONE_HERE = /^wayari (?:say|resume|approve|deny|review|logs|open) /;
const OUTPUT_EVERY_MS = 1000;

const dayOf = (at: number): string => new Date(at).toDateString();

function Timeline({ channel }: { channel: ChannelView }): JSX.Element {
  const answer = useVerb<{ entries: ThreadEntry[] }>("thread", { channel: channel.id }, channel.changedAt);
  if (!answer?.data.entries) return <Pending answer={answer} />;
  const entries = answer.data.entries.toReversed();
  return (
    <div class="scroll" tabIndex={0}>
      <ol class="timeline">
        {entries.flatMap(({ at, kind, text }, index) => [
          dayOf(at) !== dayOf(entries[index - 1]?.at ?? Date.now()) && (
            <li key={dayOf(at)} class="day">
              {dayOf(at)}
            </li>
          ),
          <li key={entries.length - index} class={kind}>
            <time>{new Date(at).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" })}</time>
            <span>{sentence(text)}</span>
          </li>,
        ])}
      </ol>
    </div>
  );
}

interface Logs {
  shifts: { shift: number; member: string; outcome: string | null; output: string }[];
  checks: { gate: number; name: string; verdict: string; output: string }[];
}

function Output({ channel }: { channel: ChannelView }): JSX.Element {
  const isLive = ["building", "reviewing", "waiting"].includes(channel.state);
  const answer = useVerb<Logs>(
    "logs",
    { channel: channel.id },
    channel.changedAt,
    isLive ? OUTPUT_EVERY_MS : undefined,
  );
  const { shifts, checks = [] } = answer?.data ?? {};
  if (!shifts) return <Pending answer={answer} />;
  const pane = ({ shift, member, outcome, output }: Logs["shifts"][number]): string[] => [
    `${member}, shift ${shift}: ${outcome ?? "at work"}`,
    output,
  ];
  const failed = checks.filter(
    ({ gate, verdict }) => gate === checks.at(-1)?.gate && verdict !== "pass" && verdict !== "unchanged",
  );
  const parts = [
    ...shifts.filter(({ outcome }) => !outcome).map(pane),
    ...failed.map(({ gate, name, verdict, output }) => [`Gate ${gate}, ${name}: ${verdict}`, output]),
    ...shifts
      .filter(({ outcome }) => outcome)
      .toReversed()
      .map(pane),
  ];
  if (parts.length === 0)
    return (
      <Blank glyph="prompt" title="No output yet">
        An agent's pane and a failing check show here.
      </Blank>
    );
  return (
    <div class="scroll" tabIndex={0}>
      {parts.map(([title, output]) => (
        <figure key={title} class="card">
          <figcaption>{title}</figcaption>
          <pre>{output || "It has printed nothing."}</pre>
        </figure>
      ))}
    </div>
  );
}

function verbsFor({ state, members, allowance }: ChannelView): string[] {
  if (state === "held") return ["resume"];
  // A plain `arm` would drop the clock and the cap that it had.
  if (state === "idle") return members.length > 0 ? [allowance ? "resume" : "arm"] : [];
  return state === "ready" || state === "merged" || state === "archived" ? [] : ["kill"];
}

function stepThroughTabs({ key, target }: KeyboardEvent): void {
  const { previousElementSibling: ArrowLeft, nextElementSibling: ArrowRight } = target as HTMLElement;
  const next = { ArrowLeft, ArrowRight }[key] as HTMLElement | null | undefined;
  next?.focus();
  next?.click();
}

/** Hands the key on to the open view, unless the focus is on something that has its own use for it. */
function scrollView(): false {
  if (!document.activeElement?.closest(".row, .scroll, .callout, .notice"))
    document.querySelector<HTMLElement>(".scroll")?.focus();
  return false;
}

const SCROLL_KEYS = {
  ...Object.fromEntries(["ArrowDown", "ArrowUp", "PageDown", "PageUp", "Home", "End"].map((key) => [key, scrollView])),
  " ": () => !document.activeElement?.matches("button") && scrollView(),
};

export function ChannelPane({ id, status, onBack }: { id: string; status: Status; onBack: () => void }): JSX.Element {
  const live = status.channels.find((channel) => channel.id === id);
  // A channel that has ended leaves the feed, and stays open here.
  const asked = useVerb<{ channel: ChannelView }>("status", { channel: id }, live?.changedAt);
  const channel = live ?? asked?.data.channel;
  const [tab, setTab] = useState<(typeof TABS)[number]>(live?.state === "ready" ? "Review" : "Timeline");
  const action = useAction();
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  // The button that was pressed is about to go, and would take the focus with it.
  useLayoutEffect(() => {
    if (action.answer && !document.activeElement?.matches("textarea, .row")) heading.current?.focus();
  }, [action.answer]);
  const requests = status.requests.filter((request) => request.channel === id);
  const newestAsk = requests.at(-1)?.id ?? channel?.hold?.message;
  useLayoutEffect(() => void (newestAsk && action.moveOn()), [newestAsk]);
  useLayoutEffect(action.moveOn, [tab]);
  useKeys({
    ...SCROLL_KEYS,
    ...Object.fromEntries(TABS.map((name, index) => [index + 1, () => setTab(name)])),
    Escape: onBack,
    // It only moves to the button, so that no single key approves.
    a: () => document.querySelector<HTMLElement>(".request button")?.focus(),
  });
  if (!channel) return <Pending answer={asked} />;

  const isQuestion = requests.length === 0 && isAsking(channel);
  const call = channel.hold ?? (isQuestion && { message: channel.activity, next: channel.next });
  const button = (verb: string, input: object): JSX.Element => (
    <button key={verb} type="button" disabled={action.busy === verb} onClick={() => void action.run(verb, input)}>
      {sentence(verb)}
    </button>
  );
  return (
    <>
      <header>
        <div class="heading">
          <button type="button" class="back" aria-label="Back to all channels" onClick={onBack}>
            <Glyph name="back" />
          </button>
          <h1 ref={heading} tabIndex={-1}>
            {channel.goal.slice(0, 400)}
          </h1>
          {verbsFor(channel).map((verb) => button(verb, { channel: id }))}
        </div>
        <p class="facts">
          <span class={`state ${channel.state}`}>
            <Glyph name={STATE_GLYPHS[channel.state]} /> {sentence(channel.state)}
          </span>{" "}
          <b>{lastPart(channel.repo)}</b> <code>{id}</code>
          {channel.pr?.url.startsWith("http") && (
            <a href={channel.pr.url} target="_blank" rel="noreferrer">
              Pull request {channel.pr.number}
            </a>
          )}
        </p>
        {call ? (
          <div class={`callout ${channel.state}`} tabIndex={0}>
            <p>{call.message}</p>
            <Commands lines={call.next.filter((line) => !DONE_HERE.test(line))} />
          </div>
        ) : (
          requests.length === 0 &&
          channel.state !== "ready" && <p class="activity">{sentence(channel.activity.slice(0, 1000))}</p>
        )}
        {requests.map((request) => (
          <div key={request.id} class="callout request">
            <p>It asks to {request.act.replace(/\.$/, "")}.</p>
            <div>{["approve", "deny"].map((verb) => button(verb, { request: request.id }))}</div>
          </div>
        ))}
        <div role="tablist" aria-label="Views of the channel" onKeyDown={stepThroughTabs}>
          {TABS.map((name) => (
            <button key={name} type="button" role="tab" aria-selected={name === tab} onClick={() => setTab(name)}>
              {name}
            </button>
          ))}
        </div>
      </header>
      <Notice answer={action.answer} />
      <div role="tabpanel" aria-label={tab}>
        {tab === "Timeline" ? (
          <Timeline channel={channel} />
        ) : tab === "Output" ? (
          <Output channel={channel} />
        ) : (
          <Sheet channel={channel} action={action} />
        )}
      </div>
      {live && channel.members.length > 0 && <Talk id={id} action={action} isTucked={tab === "Review"} />}
    </>
  );
}
