import { join } from "node:path";
import { refuse } from "../core/refusal.ts";
import type { Repository } from "../core/trunk.ts";
import { readWritten } from "../store/written.ts";
import { editLine } from "../system/programs.ts";

/** Every shift pays for these, and this is far beyond what anyone writes. */
export const MOST_STANDING_CHARACTERS = 32_000;

/** In the person's own checkout, so that no branch can give itself orders. */
export const standingPath = ({ root }: Repository): string => join(root, ".wayari/standing.md");

export function readStanding(repository: Repository): string {
  const path = standingPath(repository);
  const text = readWritten(path) ?? "";
  const edit = editLine(path);
  if (text.includes("\0")) refuse("bad-standing", `${path} must be saved as UTF-8.`, edit);
  if (text.length > MOST_STANDING_CHARACTERS)
    refuse("bad-standing", `${path} is over 32,000 characters, and every shift would pay for them.`, edit);
  return text.replace(/\r\n?/g, "\n").trim();
}
