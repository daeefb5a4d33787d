/** The line to a channel's crew. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useKeys, type Action } from "./parts.tsx";

/** By channel, so that a look at another one loses no words. */
const drafts = new Map<string, string>();

/** Under the sheet it shows only once it is asked for, and keeps what was typed either way. */
export function Talk({ id, action, isTucked }: { id: string; action: Action; isTucked: boolean }): JSX.Element | null {
  const [text, setText] = useState(drafts.get(id) ?? "");
  drafts.set(id, text);
  const [asked, setAsked] = useState(0);
  const box = useRef<HTMLTextAreaElement>(null);
  useKeys({ "/": () => setAsked(asked + 1) });
  useLayoutEffect(() => void (asked > 0 && box.current?.focus()), [asked]);
  if (isTucked && asked === 0 && !text) return null;
  const send = async (): Promise<void> => {
    if (!text.trim() || action.busy || !(await action.run("say", { channel: id, text }))) return;
    drafts.delete(id);
    // More may have been typed while it was on its way.
    setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void send();
  };
  return (
    <div class="bar">
      <textarea
        ref={box}
        rows={1}
        aria-label="Talk to the crew"
        placeholder="Talk to the crew"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <button type="button" disabled={!text.trim() || action.busy !== null} onClick={() => void send()}>
        Send
      </button>
    </div>
  );
}
