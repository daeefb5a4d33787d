/** 1,234,567. `toLocaleString` would load locale data first, which takes half as long as Node takes to start. */
export const grouped = (whole: number): string => String(whole).replace(/\B(?=(?:\d{3})+$)/g, ",");

export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** "a, b and c", cut to `most` names. */
export function listed(names: readonly string[], most = 12): string {
  const shown = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

export function short(commit: string): string {
  return commit.slice(0, 7);
}

/** One line of at most `most` characters. */
export function headline(text: string, most: number): string {
  const line = text
    .trim()
    .slice(0, most * 8)
    .replace(/\s+/g, " ");
  if (line.length <= most) return line;
  const characters = Array.from(line);
  return characters.length > most
    ? `${characters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : characters.join("");
}

/** Cut between words, so as not to split a secret that has yet to be masked. */
export const clipped = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).replace(/\S{0,200}$/, "")}…` : text;

export function lastLines(text: string, lines: number): string {
  return text.trimEnd().split("\n").slice(-lines).join("\n");
}

export function indented(text: string, prefix = "  "): string {
  return text.replace(/^(?=.)/gm, prefix);
}

/** Text that cannot steer a terminal: only newlines and tabs survive among the control characters. */
export function printable(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, "");
}

/** One word of a POSIX shell line. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** "Sat Jan 02 06:00 GMT+0100", in the machine's time zone. */
export function clockTime(time: number): string {
  return new Date(time).toString().replace(/ \d{4} (\d\d:\d\d):\d\d (\S+).*/, " $1 $2");
}
