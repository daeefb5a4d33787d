import { parse, printParseErrorCode, visit } from "jsonc-parser";
import { LARGEST_WRITTEN, refuseAsTooLarge } from "./limits.ts";
import { refuse } from "./refusal.ts";

const DEEPEST = 100;

/** Reads JSON as people write it, with comments and trailing commas. A blank file is an empty object. */
export function parseJsonFile(text: string, source: string, reason: string, next: string): unknown {
  if (text.length > LARGEST_WRITTEN) refuseAsTooLarge(source, next);
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const openKeys: Set<string>[] = [];
  const bad = (line: number, cause: string): never => refuse(reason, `${source}, line ${line + 1}: ${cause}.`, next);
  const open = (_offset: number, _length: number, line: number): void => {
    if (openKeys.push(new Set()) > DEEPEST) bad(line, `it is nested more than ${DEEPEST} deep`);
  };
  visit(
    text,
    {
      onError: (code, offset, _length, line) => {
        if (text.startsWith("```", offset)) bad(line, "a Markdown fence (```) is not JSON; remove both fence lines");
        const cause = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        bad(line, `${cause}; the file must be JSON, saved as UTF-8`);
      },
      onObjectBegin: open,
      onArrayBegin: open,
      onArrayEnd: () => void openKeys.pop(),
      onObjectEnd: () => void openKeys.pop(),
      onObjectProperty: (key, _offset, _length, line) => {
        // npm takes the last of two, so package.json is left to it.
        if (openKeys.at(-1)?.has(key) && !source.startsWith("package.json")) bad(line, `"${key}" stands twice`);
        openKeys.at(-1)?.add(key);
      },
    },
    options,
  );
  return parse(text, [], options) ?? {};
}
