/** The small pieces that every view is made of. Text always goes in as text. */

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Envelope } from "../../core/envelope.ts";
import type { ChannelView } from "../../core/channel/view.ts";
import { call } from "./connection.ts";

export const lastPart = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function State({ state }: Pick<ChannelView, "state">): JSX.Element {
  return <span class={`state ${state}`}>{sentence(state)}</span>;
}

export function Blank({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="blank">
      <p class="title">{title}</p>
      {children && <p>{children}</p>}
    </div>
  );
}

/** Stands in for an answer that has not come, or came as a failure. */
export function Pending({ answer }: { answer: Envelope | null }): JSX.Element {
  return answer ? <Notice answer={answer} /> : <Blank title="Loading…" />;
}

export function Notice({ answer }: { answer: Envelope | null }): JSX.Element {
  return (
    <div role="status">
      {answer && (
        <div class={`notice ${answer.status}`}>
          <p>{answer.message}</p>
          {answer.status !== "ok" && answer.next.map((line) => <code key={line}>{line}</code>)}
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
}

export function useAction(): Action {
  const [busy, setBusy] = useState<string | null>(null);
  const [answer, setAnswer] = useState<Envelope | null>(null);
  return {
    busy,
    answer,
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

/** Single keys, for when nothing is being typed. */
export function useKeys(keys: Record<string, () => void>): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const act = keys[event.key];
      const isTyping = event.target instanceof HTMLTextAreaElement;
      if (isTyping && event.key === "Escape") return event.target.blur();
      if (!act || isTyping || event.metaKey || event.ctrlKey || event.altKey) return;
      event.preventDefault();
      act();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
