import widthOfAny from "fast-string-width";

/** Most cells are plain, and the library is slow on its first few hundred. */
const stringWidth = (text: string): number => (/[^ -~]/.test(text) ? widthOfAny(text) : text.length);

/** `line`, cut to fit a terminal of this width. */
export function fitted(line: string, width: number): string {
  if (line.length * 2 <= width || stringWidth(line) <= width) return line;
  let kept = "";
  let used = 1;
  for (const character of line) {
    used += stringWidth(character);
    if (used > width) break;
    kept += character;
  }
  return `${kept}…`;
}

/** Rows with their cells lined up. */
export function columns(rows: readonly (readonly string[])[], width = Infinity): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.slice(0, -1).entries())
      widths[index] = Math.max(widths[index] ?? 0, stringWidth(cell));
  const pad = (cell: string, index: number, row: readonly string[]): string =>
    index === row.length - 1 ? cell : cell + " ".repeat((widths[index] ?? 0) - stringWidth(cell));
  return rows.map((row) => fitted(row.map(pad).join("  "), width)).join("\n");
}
