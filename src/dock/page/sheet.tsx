/** The merge sheet: the read, the behaviour diff, the diff, and a button that merges that commit and no other. */

import type { ComponentChild, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ChannelView } from "../../core/channel/view.ts";
import type { Read } from "../../core/ship/read.ts";
import { Behaviour } from "./behaviour.tsx";
import { useVerb } from "./connection.ts";
import { Diff } from "./diff.tsx";
import { FindingNote } from "./finding.tsx";
import { Glyph } from "./glyph.tsx";
import { Pending, useKeys, type Action } from "./parts.tsx";

function Part({ title, kind, items }: { title: string; kind: string; items: ComponentChild[] }): JSX.Element | null {
  if (items.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      <ul class={kind}>
        {items.map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
    </section>
  );
}

function Reading({ read, children }: { read: Read; children: ComponentChild }): JSX.Element {
  const { checks, attention, summaries, findings, behaviour, record } = read;
  // The read gives a finding as one line, which starts with its severity and its place.
  const unshown = new Set(findings);
  const concern = (line: string): ComponentChild => {
    const finding = [...unshown].find(({ severity, path, line: at }) => line.startsWith(`${severity} ${path}:${at}: `));
    return finding && unshown.delete(finding) ? <FindingNote finding={finding} withPlace /> : line;
  };
  const concerns = attention.map(concern);
  const notes = findings.filter(({ severity }) => severity === "note");
  return (
    <div class="scroll sheet" tabIndex={0}>
      <ul class="checks" aria-label="The gate's checks">
        {checks.map(({ name, verdict }) => (
          <li key={name} class={`state ${verdict}`}>
            <Glyph name={verdict === "pass" ? "done" : verdict === "unchanged" ? "ring" : "stop"} /> {name} {verdict}
          </li>
        ))}
      </ul>
      <Part title="Needs your attention" kind="card attention prose" items={concerns} />
      <Part title="What the builders say they did" kind="prose" items={summaries} />
      <Behaviour surfaces={behaviour} />
      {children}
      <Part
        title="The reviewer's notes"
        kind="card attention"
        items={notes.map((finding) => (
          <FindingNote key={finding.text} finding={finding} withPlace />
        ))}
      />
      <Part title="From the record" kind="record" items={record} />
    </div>
  );
}

export function Sheet({ channel, action }: { channel: ChannelView; action: Action }): JSX.Element {
  // The sheet stays on what it showed until the person asks for the newer commit.
  const [reading, setReading] = useState(channel.readyHead);
  const { id, readyHead, state } = channel;
  if (reading === null && readyHead !== null) setReading(readyHead);
  const review = useVerb<Read>("review", { channel: id }, reading ?? channel.changedAt);
  const diff = useVerb<{ head: string; patch: string }>("diff", { channel: id }, reading ?? channel.changedAt);
  const merge = useRef<HTMLButtonElement>(null);
  // It only moves to the button, so that no single key merges.
  useKeys({ m: () => merge.current?.focus() });
  if (review?.status !== "ok") return <Pending answer={review} />;

  const read = review.data as Read;
  const { head } = read;
  const isCurrent = head === readyHead && diff?.data.head === head;
  return (
    <>
      <Reading key={head} read={read}>
        {diff?.status === "ok" ? (
          <Diff patch={diff.data.patch ?? ""} findings={read.findings} />
        ) : (
          <Pending answer={diff} />
        )}
      </Reading>
      {readyHead && state !== "merged" && state !== "archived" && (
        <div class="bar">
          <p>
            {head !== readyHead
              ? "A newer commit has shipped."
              : isCurrent
                ? "Merges this commit, and no later one."
                : diff?.status === "ok" && "The branch has commits that have not shipped."}
          </p>
          {head === readyHead ? (
            <button
              ref={merge}
              type="button"
              class="primary"
              disabled={!isCurrent || action.busy !== null}
              onClick={() => void action.run("merge", { channel: id, head })}
            >
              {action.busy === "merge" ? "Merging…" : `Merge ${head.slice(0, 7)}`}
            </button>
          ) : (
            <button type="button" onClick={() => setReading(readyHead)}>
              Read {readyHead.slice(0, 7)}
            </button>
          )}
        </div>
      )}
    </>
  );
}
