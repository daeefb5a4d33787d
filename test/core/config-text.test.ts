import { expect, test } from "vitest";
import { declarationsOf } from "../../src/store/declarations.ts";
import { settingsSchema } from "../../src/store/settings.ts";

const read = (text) => declarationsOf(null, text, "").config;

test("spaces around a value are dropped, and one string is a list", () => {
  expect(read('{ "copy": " .env ", "gates": ["lint "] }')).toEqual({ copy: [".env"], gates: ["lint"], checks: {} });
});

test.each([
  ['```json\n{ "serial": true }\n```', "line 1: a Markdown fence"],
  ['{ "checks": { "tests": "pytest\u00A0-q" } }', 'at "checks.tests": holds a no-break space'],
  ['{ "copy": "caf\uFFFD.env" }', "a damaged letter; save the file as UTF-8"],
  ['{ "env": { "NAME": "a\\u0000" } }', 'at "env.NAME": holds a NUL'],
  ['{ "setup": 3 }', 'at "setup": must be a string or a list of strings'],
])("%j is refused with its cause", (text, cause) => expect(() => read(text)).toThrow(cause));

test("an agent's path that was saved in another encoding is refused", () => {
  const { error } = settingsSchema.safeParse({ agents: { mine: { command: ["/home/Jos\uFFFD/agent"] } } });
  expect(error.issues).toMatchObject([{ message: expect.stringContaining("UTF-8") }]);
});
