/** Every live channel, with what waits on the person first. */

import type { JSX } from "preact";
import type { ChannelView } from "../../core/channel/view.ts";
import { useVerb, type Status } from "./connection.ts";
import { Blank, lastPart, sentence, State, useKeys } from "./parts.tsx";

const SPEND_EVERY_MS = 30_000;
const GROUPS = ["Waits on you", "At the gate", "At work", "Resting"] as const;

function groupOf({ state, next }: ChannelView): (typeof GROUPS)[number] {
  const isAsking = state === "waiting" && next.some((line) => /^wayari (?:approve|attach|say) /.test(line));
  if (state === "held" || state === "ready" || isAsking) return "Waits on you";
  if (state === "gating") return "At the gate";
  return state === "building" || state === "reviewing" ? "At work" : "Resting";
}

function moveFocus(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>(".row")];
  const from = rows.findIndex((row) => row === document.activeElement);
  const current = from === -1 ? rows.findIndex((row) => row.ariaCurrent === "true") : from;
  rows[Math.min(rows.length - 1, Math.max(0, current + step))]?.focus();
}

interface StripProps {
  status: Status;
  openId: string | null;
  onOpen: (id: string) => void;
}

export function Strip({ status: { channels, trunks }, openId, onOpen }: StripProps): JSX.Element {
  const spend = useVerb("cost", {}, channels.filter(({ state }) => state === "building").length, SPEND_EVERY_MS);
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1) });
  const row = (channel: ChannelView): JSX.Element => (
    <li key={channel.id}>
      <button type="button" class="row" aria-current={channel.id === openId} onClick={() => onOpen(channel.id)}>
        <span class="goal">{channel.goal.slice(0, 200)}</span>
        <State state={channel.state} />
        <span class="detail">
          <b>{lastPart(channel.repo)}</b> {sentence(channel.activity.slice(0, 200))}
        </span>
      </button>
    </li>
  );
  return (
    <>
      <div class="list">
        {channels.length === 0 && (
          <Blank title="No live channels">
            Name a goal, and it shows here. <code>wayari start "&lt;goal&gt;"</code>
          </Blank>
        )}
        {GROUPS.map((group) => {
          const members = channels.filter((channel) => groupOf(channel) === group);
          return (
            members.length > 0 && (
              <section key={group} aria-label={group}>
                <h2>
                  {group} <span>{members.length}</span>
                </h2>
                <ul>{members.map(row)}</ul>
              </section>
            )
          );
        })}
      </div>
      <footer>
        {trunks.map(({ repo, branch, verdict, message }) => (
          <p key={repo + branch} class={`state ${verdict}`} title={message}>
            {lastPart(repo)} {branch} is {verdict === "unknown" ? "not proved" : verdict}
          </p>
        ))}
        {spend?.status === "ok" && <p class="spend">Spend on {spend.message.split("\n")[0]}</p>}
        <p class="keys">
          <kbd>j k</kbd> move <kbd>Enter</kbd> open <kbd>/</kbd> talk <kbd>Esc</kbd> back
        </p>
      </footer>
    </>
  );
}
