import { readdirSync, readFileSync } from "node:fs";

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

/** The result of `read`, or `fallback` when the path does not exist. */
export function unlessMissing<Value, Fallback>(read: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return fallback;
    throw error;
  }
}

/** For a cache: one that is damaged or cannot be written, as in a sandbox or on a full disk, only costs time. */
export function ifPossible<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function readText(path: string): string | null {
  return unlessMissing(() => new TextDecoder().decode(readFileSync(path)), null);
}

/** For files that Wayari wrote itself. */
export function readJson<Value>(path: string): Value | null {
  const text = readText(path);
  try {
    return text === null ? null : (JSON.parse(text) as Value);
  } catch (error) {
    throw new SyntaxError(`${path} is damaged: ${(error as Error).message}. Mend it or delete it.`, { cause: error });
  }
}

export function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder), []);
}
