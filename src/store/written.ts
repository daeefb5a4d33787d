import { statSync } from "node:fs";
import { LARGEST_WRITTEN, refuseAsTooLarge } from "../core/limits.ts";
import { shellWord } from "../core/text.ts";
import { readText, unlessMissing } from "../system/files.ts";

/** A file that a person writes, or null when there is none. One that is too large is never loaded. */
export function readWritten(path: string): string | null {
  if (unlessMissing(() => statSync(path).size, 0) > LARGEST_WRITTEN) refuseAsTooLarge(path, `ls -l ${shellWord(path)}`);
  return readText(path);
}
