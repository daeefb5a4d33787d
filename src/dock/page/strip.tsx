/** Every live channel, with what waits on the person first. */

import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { ChannelView } from "../../core/channel/view.ts";
import { useVerb, type Status } from "./connection.ts";
import { Glyph } from "./glyph.tsx";
import { Blank, isAsking, lastPart, sentence, STATE_GLYPHS, useKeys } from "./parts.tsx";

const SPEND_EVERY_MS = 30_000;
const MINUTE_MS = 60_000;
const GROUPS = ["Waits on you", "At the gate", "At work", "Resting"] as const;

function groupOf(channel: ChannelView): (typeof GROUPS)[number] {
  const { state } = channel;
  if (state === "held" || state === "ready" || isAsking(channel)) return "Waits on you";
  if (state === "gating") return "At the gate";
  return state === "building" || state === "reviewing" ? "At work" : "Resting";
}

function ageOf(at: number): string {
  const minutes = Math.floor((Date.now() - at) / MINUTE_MS);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

function moveFocus(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>(".row")];
  const from = rows.findIndex((row) => row === document.activeElement);
  const current = from === -1 ? rows.findIndex((row) => row.ariaCurrent === "true") : from;
  rows[Math.min(rows.length - 1, Math.max(0, current + step))]?.focus();
}

interface RowProps {
  channel: ChannelView;
  isOpen: boolean;
  onOpen: (id: string) => void;
}

function Row({ channel: { id, goal, state, repo, activity, changedAt }, isOpen, onOpen }: RowProps): JSX.Element {
  const age = ageOf(changedAt);
  // One event changes one row, and there may be hundreds.
  return useMemo(
    () => (
      <li>
        <button type="button" class="row" aria-current={isOpen} onClick={() => onOpen(id)}>
          <span class={`state ${state}`}>
            <Glyph name={STATE_GLYPHS[state]} />
          </span>
          <span class="goal">{goal.slice(0, 200)}</span>
          <time>{age}</time>
          <span class="detail">
            <span class={`state ${state}`}>{sentence(state)}</span>
            <b>{lastPart(repo)}</b>
            {sentence(activity.slice(0, 200))}
          </span>
        </button>
      </li>
    ),
    [id, goal, state, repo, activity, age, isOpen, onOpen],
  );
}

function Footer({ status: { channels, trunks }, isOpen }: { status: Status; isOpen: boolean }): JSX.Element {
  const spend = useVerb("cost", {}, channels.filter(({ state }) => state === "building").length, SPEND_EVERY_MS);
  const unproved = new Set(
    channels.map(({ repo }) => repo).filter((repo) => !trunks.some((trunk) => trunk.repo === repo)),
  );
  const keys = isOpen ? { "1 2 3": "views", "/": "talk", m: "merge", Esc: "back" } : { "j k": "move", Enter: "open" };
  return (
    <footer>
      <div class="trunks">
        {trunks.map(({ repo, branch, verdict, message }) => (
          <p key={repo + branch} class={`state ${verdict}`} title={message}>
            <Glyph name={verdict === "green" ? "done" : verdict === "red" ? "stop" : "ring"} />
            {lastPart(repo)} {branch} is {verdict === "unknown" ? "not proved" : verdict}
          </p>
        ))}
        {[...unproved].map((repo) => (
          <p key={repo} class="state">
            <Glyph name="ring" /> {lastPart(repo)} not gated yet
          </p>
        ))}
      </div>
      {spend?.status === "ok" && <p>Spend on {spend.message.split("\n")[0]}</p>}
      <p class="keys">
        {Object.entries(keys).map(([key, does]) => (
          <span key={key}>
            <kbd>{key}</kbd> {does}
          </span>
        ))}
      </p>
    </footer>
  );
}

export function Strip({
  status,
  openId,
  onOpen,
}: {
  status: Status;
  openId: string | null;
  onOpen: RowProps["onOpen"];
}): JSX.Element {
  const groups = GROUPS.map((name) => ({
    name,
    members: status.channels.filter((channel) => groupOf(channel) === name),
  }));
  // The gate's queue is in the order that channels joined it.
  groups[1]?.members.sort((a, b) => a.changedAt - b.changedAt);
  const waiting = groups[0]?.members.length;
  useEffect(() => void (document.title = waiting ? `(${waiting}) Wayari` : "Wayari"), [waiting]);
  const [, setNow] = useState(0);
  useEffect(() => {
    const ageing = setInterval(() => setNow(Date.now()), MINUTE_MS);
    return () => clearInterval(ageing);
  }, []);
  // In an open channel the arrows scroll it.
  const arrow = (step: number): unknown =>
    (openId === null || document.activeElement?.matches(".row") === true) && moveFocus(step);
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1), ArrowDown: () => arrow(1), ArrowUp: () => arrow(-1) });
  return (
    <>
      <div class="list">
        {status.unreadable.map((why) => (
          <p key={why} class="unreadable">
            {why}
          </p>
        ))}
        {status.channels.length === 0 && (
          <Blank glyph="prompt" title="No live channels" commands={['wayari start "<goal>"']}>
            Name a goal in a repository, and it shows here.
          </Blank>
        )}
        {groups.map(
          ({ name, members }) =>
            members.length > 0 && (
              <section key={name} aria-label={name}>
                <h2>
                  {name} <span>{members.length}</span>
                </h2>
                <ul>
                  {members.map((channel) => (
                    <Row key={channel.id} channel={channel} isOpen={channel.id === openId} onOpen={onOpen} />
                  ))}
                </ul>
              </section>
            ),
        )}
      </div>
      {status.channels.length + status.trunks.length > 0 && <Footer status={status} isOpen={openId !== null} />}
    </>
  );
}
