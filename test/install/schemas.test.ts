import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { configSchema } from "../../src/core/config.ts";
import { DEFAULT_TIMERS } from "../../src/core/timers.ts";
import { settingsSchema } from "../../src/store/settings.ts";

const PAGE = readFileSync(new URL("../../docs/configuration.md", import.meta.url), "utf8");

/** What an editor shows for a key is the last cell of its row on the configuration page. */
function describeKeys(properties, cells) {
  for (const row of PAGE.split("\n").map((line) => line.split(/ *\| */).slice(1, -1))) {
    if (row.length !== cells) continue;
    for (const [, key] of row[0].matchAll(/`(\w+)`/g))
      if (properties[key]) properties[key].description ??= row.at(-1).replace(/\[(.*?)\]\(.*?\)/g, "$1");
  }
}

function jsonSchemaOf(schema, title) {
  const json = z.toJSONSchema(schema, { target: "draft-7", unrepresentable: "any" });
  // One string stands for a list of one, except in a command's words.
  const loosened = JSON.parse(JSON.stringify(json), (key, value) =>
    value?.items?.type === "string" && key !== "command" ? { anyOf: [value.items, value] } : value,
  );
  return { title, allowComments: true, allowTrailingCommas: true, ...loosened };
}

const wayari = jsonSchemaOf(configSchema, "A repository's config for Wayari");
describeKeys(wayari.properties, 2);
const settings = jsonSchemaOf(settingsSchema, "Wayari's settings for a machine");
describeKeys(settings.properties, 2);
const timers = settings.properties.timers.properties;
describeKeys(timers, 3);
for (const [name, timer] of Object.entries(timers))
  Object.assign(timer, { default: DEFAULT_TIMERS[name], pattern: "\\d\\s*[A-Za-z]+\\s*$" });

test.each(Object.entries({ wayari, settings }))(
  "schema/%s.json is the program's own schema (npm test -- schemas --update writes it)",
  (name, schema) => expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../../schema/${name}.json`),
);

test("an editor can say what every key is for", () => {
  const keys = Object.entries({ ...wayari.properties, ...settings.properties, ...timers });
  expect(keys.filter(([, { description }]) => !description).map(([key]) => key)).toEqual(["$schema"]);
});

test.each([
  [
    wayari,
    configSchema,
    '{ "$schema": "x", "checks": { "tests": "pytest" }, "setup": "make", "copy": [".env"] }',
    true,
  ],
  [wayari, configSchema, '{ "sandbox": { "allow": "example.com" }, "env": { "PORT": 1 } }', true],
  [wayari, configSchema, '{ "gate": ["lint"] }', false],
  [wayari, configSchema, '{ "screens": { "site": { "dir": "site", "routes": { "home": "home" } } } }', false],
  [settings, settingsSchema, '{ "timers": { "check": "1h" }, "agents": { "a": { "command": ["a"] } } }', true],
  [settings, settingsSchema, '{ "timers": { "check": "90" } }', false],
  [settings, settingsSchema, '{ "notify": { "command": "notifier" } }', false],
])("an editor and the program agree on file %#", (jsonSchema, schema, text, isValid) => {
  expect(new Ajv({ strict: false }).validate(jsonSchema, parse(text))).toBe(isValid);
  expect(z.safeParse(schema, parse(text)).success).toBe(isValid);
});
