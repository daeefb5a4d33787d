/** A channel's diff, with each finding under its line. */

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Finding } from "../../core/ship/review.ts";
import { FindingNote } from "./finding.tsx";
import { Glyph } from "./glyph.tsx";
import { visible } from "./marks.ts";
import { readPatch, type PatchFile } from "./patch.ts";

/** Beyond this many rows, a file is drawn only when it is asked for. */
const ROWS_SHOWN_AT_ONCE = 1500;

interface FileProps {
  file: PatchFile;
  findings: Finding[];
  startsOpen: boolean;
}

function FileDiff({ file, findings, startsOpen }: FileProps): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  const tally = (kind: string): number => file.rows.filter((row) => row.kind === kind).length;
  return (
    <details class="card file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Glyph name="back" /> <span>{visible(file.path)}</span> <ins>+{tally("added")}</ins>{" "}
        <del>-{tally("removed")}</del>
      </summary>
      {isOpen &&
        file.rows.flatMap(({ kind, line, text }, index) => [
          <div key={index} class={`line ${kind}`}>
            <span aria-hidden="true">{line}</span>
            <span>{kind !== "hunk" && text[0]}</span>
            <code>{visible(kind === "hunk" ? text : text.slice(1))}</code>
          </div>,
          ...findings
            .filter((finding) => finding.line === line)
            .map((finding) => <FindingNote key={`${index} ${finding.text}`} finding={finding} />),
        ])}
    </details>
  );
}

export function Diff({ patch, findings }: { patch: string; findings: Finding[] }): JSX.Element {
  const files = useMemo(() => readPatch(patch), [patch]);
  let drawn = 0;
  return (
    <section>
      <h2>
        Diff <span>{["nothing is handed in yet", "1 file"][files.length] ?? `${files.length} files`}</span>
      </h2>
      {files.map((file) => (
        <FileDiff
          key={file.path}
          file={file}
          findings={findings.filter(({ path }) => path === file.path)}
          startsOpen={(drawn += file.rows.length) <= ROWS_SHOWN_AT_ONCE}
        />
      ))}
    </section>
  );
}
