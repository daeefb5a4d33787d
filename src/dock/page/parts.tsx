/** The small pieces that every view is made of. Text always goes in as text. */

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Envelope } from "../../core/envelope.ts";
import type { ChannelState, ChannelView } from "../../core/channel/view.ts";
import { call } from "./connection.ts";
import { Glyph, type GlyphName } from "./glyph.tsx";

export const lastPart = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** A name such as builder-1 keeps its spelling. */
export const sentence = (text: string): string => text.replace(/^[a-z](?![a-z]*-\d)/, (first) => first.toUpperCase());

export const isAsking = ({ state, next }: ChannelView): boolean =>
  state === "waiting" && next.some((line) => /^wayari (?:approve|attach|say) /.test(line));

export const STATE_GLYPHS: Record<ChannelState, GlyphName> = {
  idle: "ring",
  waiting: "clock",
  building: "work",
  gating: "gate",
  reviewing: "eye",
  ready: "done",
  paused: "pause",
  held: "stop",
  merged: "done",
  archived: "ring",
};

export function Command({ line }: { line: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  return (
    <button
      type="button"
      class="command"
      onClick={() => void navigator.clipboard.writeText(line).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    >
      <code>{line}</code> <span>{isCopied ? "Copied" : "Copy"}</span>
    </button>
  );
}

export function Commands({ lines }: { lines: string[] }): JSX.Element | null {
  if (lines.length === 0) return null;
  return (
    <div class="commands">
      {lines.map((line) => (
        <Command key={line} line={line} />
      ))}
    </div>
  );
}

interface BlankProps {
  glyph: GlyphName;
  title: string;
  children: ComponentChildren;
  commands?: string[];
}

export function Blank({ glyph, title, children, commands = [] }: BlankProps): JSX.Element {
  return (
    <div class="blank">
      <Glyph name={glyph} />
      <p class="title">{title}</p>
      <p>{children}</p>
      <Commands lines={commands} />
    </div>
  );
}

/** Stands in for an answer that has not come, or came as a failure. */
export function Pending({ answer }: { answer: Envelope | null }): JSX.Element {
  return answer ? (
    <Blank glyph="stop" title="That could not be read" commands={answer.next}>
      {answer.message}
    </Blank>
  ) : (
    <div class="skeleton" role="progressbar" aria-label="Loading">
      {Array.from({ length: 8 }, (_, index) => (
        <div key={index} />
      ))}
    </div>
  );
}

export function Notice({ answer }: { answer: Envelope | null }): JSX.Element {
  return (
    <div role="status">
      {answer && (
        <div class={`notice ${answer.status}`} tabIndex={0}>
          <p>{answer.message}</p>
          {answer.status !== "ok" && <Commands lines={answer.next} />}
        </div>
      )}
    </div>
  );
}

export interface Action {
  /** The verb that is under way. */
  busy: string | null;
  answer: Envelope | null;
  run: (verb: string, input: object) => Promise<boolean>;
  /** Takes down the news of a success. A failure stays until the next try. */
  moveOn: () => void;
}

export function useAction(): Action {
  const [busy, setBusy] = useState<string | null>(null);
  const [answer, setAnswer] = useState<Envelope | null>(null);
  return {
    busy,
    answer,
    moveOn: () => setAnswer((shown) => (shown?.status === "ok" ? null : shown)),
    async run(verb, input) {
      setBusy(verb);
      setAnswer(null);
      const envelope = await call(verb, input);
      setBusy(null);
      setAnswer(envelope);
      return envelope.status === "ok";
    },
  };
}

/** Single keys, for when nothing is being typed. One that gives `false` leaves the key to the browser. */
export function useKeys(keys: Record<string, () => unknown>): void {
  // Before the paint, so that a key works as soon as what it acts on can be seen.
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const act = keys[event.key];
      const isTyping = event.target instanceof HTMLTextAreaElement;
      if (isTyping && event.key === "Escape") return event.target.blur();
      if (!act || isTyping || event.metaKey || event.ctrlKey || event.altKey) return;
      if (act() !== false) event.preventDefault();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
