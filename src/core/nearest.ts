import leven from "leven";

const letters = (word: string): string => word.split("").toSorted().join("");

/** Two letters that changed places are one slip, where edit distance counts two. */
function distanceBetween(typed: string, word: string): number {
  const edits = leven(typed, word);
  return edits === 2 && letters(typed) === letters(word) ? 1 : edits;
}

/** The known word that `typed` is probably a slip for. */
export function nearest(
  typed: string,
  known: readonly string[],
  allowed = typed.length > 3 ? 2 : 1,
): string | undefined {
  return known
    .map((word) => ({ word, distance: distanceBetween(typed.toLowerCase(), word.toLowerCase()) }))
    .filter(({ distance }) => distance <= allowed)
    .toSorted((a, b) => a.distance - b.distance)[0]?.word;
}

export function didYouMean(typed: string, known: readonly string[], prefix = ""): string {
  const word = nearest(typed, known);
  return word ? ` Did you mean ${prefix}${word}?` : "";
}
