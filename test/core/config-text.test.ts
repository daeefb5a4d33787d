import { expect, test } from "vitest";
import { declarationsOf } from "../../src/store/declarations.ts";

const read = (text) => declarationsOf(null, text, "").config;

test("spaces around a value are dropped, and one string is a list", () => {
  expect(read('{ "copy": " .env ", "gates": ["lint "] }')).toEqual({ copy: [".env"], gates: ["lint"], checks: {} });
});

test.each([
  ['```json\n{ "serial": true }\n```', "line 1: a Markdown fence"],
  ['{ "checks": { "tests": "pytest\u00A0-q" } }', 'at "checks.tests": holds a no-break space'],
  ['{ "setup": 3 }', 'at "setup": must be a string or a list of strings'],
])("%j is refused with its cause", (text, cause) => expect(() => read(text)).toThrow(cause));
