/** Reads git's patch into rows that findings can stand beside. */

import { fileTexts } from "../../core/ship/patch.ts";

export interface PatchRow {
  kind: "added" | "removed" | "same" | "hunk";
  /** Its number in the new file. */
  line: number | null;
  text: string;
}

export interface PatchFile {
  path: string;
  rows: PatchRow[];
}

export function readPatch(patch: string): PatchFile[] {
  return fileTexts(patch).map((part) => {
    const [head = "", ...hunks] = part.replace(/\n$/, "").split(/\n(?=@@ )/);
    const named = /^(?:\+\+\+ "?b\/|rename to "?)(.*?)["\t]*$/m.exec(head) ?? / "?b\/(.*?)"?$/m.exec(head);
    const rows = hunks.flatMap((hunk): PatchRow[] => {
      const [header = "", ...lines] = hunk.split("\n");
      let line = Number(/\+(\d+)/.exec(header)?.[1]) - 1;
      const body = lines
        .filter((text) => !text.startsWith("\\"))
        .map((text): PatchRow => {
          const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "same";
          return { kind, line: kind === "removed" ? null : (line += 1), text };
        });
      return [{ kind: "hunk", line: null, text: header }, ...body];
    });
    // A binary file, a rename or a change of mode has no hunks, and git's own words say which it is.
    const notes = head
      .split("\n")
      .slice(1)
      .filter((text) => (hunks.length > 0 ? /mode|^rename/.test(text) : !text.startsWith("index ")));
    return {
      path: named?.[1] ?? "",
      rows: [...notes.map((text): PatchRow => ({ kind: "hunk", line: null, text })), ...rows],
    };
  });
}
