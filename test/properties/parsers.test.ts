import * as fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { inputFrom } from "../../src/cli/arguments.ts";
import { readChain } from "../../src/core/checks/steps/chain.ts";
import { parseJsonFile } from "../../src/core/json-file.ts";
import { ordersIn, withOrder, withoutOrder } from "../../src/core/knowledge/standing.ts";
import { codeSpan, fenced } from "../../src/core/markdown.ts";
import { Refused } from "../../src/core/refusal.ts";
import { shellLine } from "../../src/core/text.ts";
import { start } from "../../src/verbs/start.ts";
import { FRAGMENTS, OF_PEOPLES_FILES, PARSERS } from "./parsers.ts";

fc.configureGlobal({ seed: 1, numRuns: Number(process.env.RUNS ?? 300) });

const joined = (fragments) =>
  fc.array(fc.constantFrom(...fragments), { maxLength: 24, size: "max" }).map((parts) => parts.join(""));
const text = joined(FRAGMENTS);
/** No argument holds a NUL. */
const argument = joined(FRAGMENTS.filter((fragment) => fragment !== "\0"));
const keys = ["checks", "scripts", "wayari", "tests", "compilerOptions", "env", "screens", "gates", "__proto__"];
const json = fc
  .anything({ key: fc.constantFrom(...keys), values: [argument, fc.constantFrom(null, true, 1)] })
  .map((value) => JSON.stringify(value, null, 1));

function outcome(parse, input) {
  try {
    return parse(input);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    expect(error.refusal.next).not.toEqual([]);
    return error.refusal.reason;
  }
}

test.each(Object.entries(PARSERS))("%s is read, or refused with a next command", (_name, parse) => {
  fc.assert(fc.property(fc.oneof(text, text, json), (input) => void expect(() => outcome(parse, input)).not.toThrow()));
});

test.each(Object.entries(OF_PEOPLES_FILES))("%s reads the same with Windows line ends", (_name, parse) => {
  fc.assert(
    fc.property(fc.oneof(argument, json), (input) => {
      expect(outcome(parse, input.replaceAll("\n", "\r\n"))).toEqual(outcome(parse, input));
    }),
  );
});

test("plain JSON reads as JSON.parse reads it", () => {
  fc.assert(
    fc.property(fc.dictionary(argument, fc.jsonValue()), (value) => {
      const written = JSON.stringify(value);
      fc.pre(!written.includes("__proto__"));
      expect(parseJsonFile(written, "a.json", "bad-config", "wayari init")).toEqual(JSON.parse(written));
    }),
  );
});

test("any words survive being quoted for a shell and read back", () => {
  fc.assert(
    fc.property(fc.array(argument, { maxLength: 4 }), (words) => {
      expect(readChain(shellLine(["echo", ...words]))?.[0].words).toEqual(["echo", ...words]);
    }),
  );
});

test("any goal survives the command line, as a flag's value or after --", () => {
  fc.assert(
    fc.property(argument, (goal) => {
      for (const words of [[`--goal=${goal}`], ["--", goal]])
        expect(inputFrom("start", start, words)).toEqual({ goal });
    }),
  );
});

test("any text stays text inside a fence or a code span", () => {
  fc.assert(
    fc.property(
      argument.filter((input) => /\S/.test(input)),
      (input) => {
        expect(fromMarkdown(fenced(input)).children).toMatchObject([
          { type: "code", value: input.replace(/\n+$/, "") },
        ]);
        expect(fromMarkdown(`See ${codeSpan(input)}`).children[0].children.map(({ type }) => type)).toEqual([
          "text",
          "inlineCode",
        ]);
      },
    ),
  );
});

test("an order that is added and removed leaves the others as they were", () => {
  const words = (file) => ordersIn(file).map((order) => order.text);
  const file = joined(["\n", "\n\n", "- ", "1. ", "# ", "lint first", "  ", "* "]);
  fc.assert(
    fc.property(file, (before) => {
      const after = withOrder(before, "run the tests");
      expect(words(after)).toEqual([...words(before), "run the tests"]);
      expect(words(withoutOrder(after, ordersIn(after).at(-1)))).toEqual(words(before));
    }),
  );
});
