/** The merge sheet: the review, the diff with its findings, and a button that merges that commit and no other. */

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Surface } from "../../core/ship/inspection.ts";
import type { ChannelView } from "../../core/channel/view.ts";
import { usePicture, useVerb } from "./connection.ts";
import { Pending, type Action } from "./parts.tsx";
import { readPatch, type PatchFile } from "./patch.ts";

interface Finding {
  path: string;
  line: number;
  severity: string;
  text: string;
}

/** Beyond this many rows, a file is drawn only when it is asked for. */
const ROWS_SHOWN_AT_ONCE = 1500;

/** A mark that reverses the text after it could make code read as something else, so it is spelled out. */
const visible = (text: string): string =>
  text.replace(/[\u202A-\u202E\u2066-\u2069]/g, (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`);

function FileDiff({
  file,
  findings,
  startsOpen,
}: {
  file: PatchFile;
  findings: Finding[];
  startsOpen: boolean;
}): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  const tally = (kind: string): number => file.rows.filter((row) => row.kind === kind).length;
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span>{file.path}</span> <ins>+{tally("added")}</ins> <del>-{tally("removed")}</del>
      </summary>
      {isOpen &&
        file.rows.flatMap(({ kind, line, text }, index) => [
          <div key={index} class={`line ${kind}`}>
            <span aria-hidden="true">{line}</span>
            <code>{visible(text)}</code>
          </div>,
          ...findings
            .filter((finding) => finding.line === line)
            .map((finding) => (
              <p key={`${index} ${finding.text}`} class={`finding ${finding.severity}`}>
                <b>{finding.severity}</b> {finding.text}
              </p>
            )),
        ])}
    </details>
  );
}

function Picture({ caption, path }: { caption: string; path: string }): JSX.Element {
  const address = usePicture(path);
  return (
    <figure class="output">
      <figcaption>{caption}</figcaption>
      {address && <img src={address} alt={`A picture of ${caption}`} />}
    </figure>
  );
}

/** The terminal's read, whose parts are each a heading and indented lines. The header has already said its first part. */
function Read({ text }: { text: string }): JSX.Element {
  const parts = text
    .split(/\n\n(?=\S)/)
    .slice(1)
    .filter((part) => !part.startsWith("Goal\n"));
  return (
    <dl class="read">
      {parts.map((part) => {
        const [title, ...lines] = part.split("\n");
        return (
          <div key={title}>
            <dt>{title}</dt>
            <dd>{lines.map((line) => line.replace(/^ {2}/, "")).join("\n")}</dd>
          </div>
        );
      })}
    </dl>
  );
}

export function Sheet({ channel, action }: { channel: ChannelView; action: Action }): JSX.Element {
  // The sheet stays on what it showed until the person asks for the newer commit.
  const [reading, setReading] = useState(channel.readyHead);
  const { id, readyHead, state } = channel;
  if (reading === null && readyHead !== null) setReading(readyHead);
  const review = useVerb<{ head: string; findings: Finding[]; behaviour: Surface[] }>(
    "review",
    { channel: id, full: true },
    reading ?? channel.changedAt,
  );
  const diff = useVerb<{ head: string; patch: string }>("diff", { channel: id }, reading ?? channel.changedAt);
  const files = useMemo(() => readPatch(diff?.data.patch ?? ""), [diff]);
  const { head, findings = [], behaviour = [] } = review?.data ?? {};
  if (!review || !head) return <Pending answer={review} />;

  const isCurrent = head === readyHead && diff?.data.head === head;
  let drawn = 0;
  return (
    <>
      <div class="scroll" tabIndex={0}>
        <Read text={review.message} />
        {behaviour
          .flatMap(({ pictures = [] }) => pictures)
          .map(({ key, before, after }) => (
            <div key={key} class="pictures">
              {before && <Picture caption={`${key}, before`} path={before} />}
              {after && <Picture caption={`${key}, after`} path={after} />}
            </div>
          ))}
        {diff?.status !== "ok" && <Pending answer={diff} />}
        {files.map((file) => (
          <FileDiff
            key={head + file.path}
            file={file}
            findings={findings.filter(({ path }) => path === file.path)}
            startsOpen={(drawn += file.rows.length) <= ROWS_SHOWN_AT_ONCE}
          />
        ))}
      </div>
      {readyHead && state !== "merged" && state !== "archived" && (
        <div class="bar">
          <p>
            {head !== readyHead
              ? "A newer commit has shipped."
              : isCurrent
                ? "Merges this commit, and no later one."
                : diff && "The branch has commits that have not shipped."}
          </p>
          {head === readyHead ? (
            <button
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
