import { tasteOf, type Taste } from "../core/knowledge/taste.ts";
import { refuse } from "../core/refusal.ts";
import type { Home } from "../store/home.ts";
import { readWritten } from "../store/written.ts";

export const TASTE_FILE = ".wayari/taste.md";

/** The person's taste and the repository's, whose text is `shared`. */
export function readTaste(home: Home, shared: string | null, inPlay: readonly string[]): Taste {
  const files = [
    { text: readWritten(home.path("taste.md")) ?? "", from: "you", path: home.path("taste.md") },
    { text: shared ?? "", from: "the repository", path: TASTE_FILE },
  ] as const;
  for (const { text, path } of files)
    if (text.includes("\0")) refuse("bad-taste", `${path} must be saved as UTF-8.`, "wayari taste");
  return tasteOf(files, inPlay);
}
