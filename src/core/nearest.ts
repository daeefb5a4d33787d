import leven from "leven";

/** The known word that `typed` is probably a slip for. */
export function nearest(
  typed: string,
  known: readonly string[],
  allowed = typed.length > 3 ? 2 : 1,
): string | undefined {
  return known
    .map((word) => ({ word, distance: leven(typed.toLowerCase(), word.toLowerCase()) }))
    .filter(({ distance }) => distance <= allowed)
    .toSorted((a, b) => a.distance - b.distance)[0]?.word;
}

export function didYouMean(typed: string, known: readonly string[], prefix = ""): string {
  const word = nearest(typed, known);
  return word ? ` Did you mean ${prefix}${word}?` : "";
}
