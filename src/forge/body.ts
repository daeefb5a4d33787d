/** Wayari owns one marked part of a pull request's body. What a person writes around it stays. */

const BEGIN = "<!-- wayari:begin (this part is rewritten at each ship) -->";
const END = "<!-- wayari:end -->";
const CUT = "\n\nThe rest did not fit. `wayari review` shows all of it.";

/** GitHub takes 65,536 characters. */
const MOST_CHARACTERS = 65_000;

/** Whole lines only, and never so that a fence or a fold is left open. */
function cutTo(text: string, room: number): string {
  if (text.length <= room) return text;
  let [length, safe, fence, isFolded] = [0, 0, "", false];
  for (const line of text.split("\n")) {
    length += line.length + 1;
    if (length > room - CUT.length) break;
    if (!fence) fence = /^`{3,}/.exec(line)?.[0] ?? "";
    else if (line === fence) fence = "";
    if (!fence && /^<\/?details>/.test(line)) isFolded = !line.endsWith("</details>");
    if (!fence && !isFolded) safe = length;
  }
  return text.slice(0, safe).trimEnd() + CUT;
}

export const MARKER_START = "<!-- wayari:";

/** A goal may quote a marker. */
const unmarked = (text: string): string => text.replaceAll(MARKER_START, "<!-- wayari\u2060:");

/** A comment that is all Wayari's, and that it can find again by `key`. */
export const marked = (key: string, text: string): string =>
  `${MARKER_START}${key} -->\n\n${cutTo(unmarked(text), MOST_CHARACTERS)}`;

/** The body with `text` as Wayari's part. */
export function withOwnPart(body: string, text: string): string {
  const end = body.indexOf(END, body.indexOf(BEGIN));
  const begin = end < 0 ? -1 : body.lastIndexOf(BEGIN, end);
  // With a marker gone there is no telling whose words are whose, so all of them stay.
  const [before, after] =
    begin < 0 ? [body && `${body}\n\n`, ""] : [body.slice(0, begin), body.slice(end + END.length)];
  const around = (part: string): string => `${before}${BEGIN}\n\n${part}\n\n${END}${after}`;
  const room = MOST_CHARACTERS - around("").length;
  return room < CUT.length ? body : around(cutTo(unmarked(text), room));
}
