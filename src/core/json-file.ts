import { parse, printParseErrorCode, visit } from "jsonc-parser";
import { refuse } from "./refusal.ts";

/** Reads JSON as people write it, with comments and trailing commas. A blank file is an empty object. */
export function parseJsonFile(text: string, source: string, reason: string, next: string): unknown {
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const openObjects: Set<string>[] = [];
  const bad = (line: number, cause: string): never => refuse(reason, `${source}, line ${line + 1}: ${cause}.`, next);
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
      onObjectBegin: () => void openObjects.push(new Set()),
      onObjectEnd: () => void openObjects.pop(),
      onObjectProperty: (key, _offset, _length, line) => {
        // npm takes the last of two, so package.json is left to it.
        if (openObjects.at(-1)?.has(key) && !source.startsWith("package.json")) bad(line, `"${key}" stands twice`);
        openObjects.at(-1)?.add(key);
      },
    },
    options,
  );
  return parse(text, [], options) ?? {};
}
