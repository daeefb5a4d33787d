import * as fc from "fast-check";
import { expect, test } from "vitest";
import { valuesIn } from "../../src/checkout/copied-files.ts";
import { MASK, secretsInCopiedFile, secretsInEnvironment } from "../../src/core/secrets.ts";
import { Redactor } from "../../src/system/redaction.ts";
import { githubToken, keyLines, noise, privateKey } from "../support/tokens.ts";

const redactor = (options = {}) => new Redactor({ known: [], paths: {}, isPublic: async () => false, ...options });
const body = noise("body", 36);
const SEEDED = { seed: 20_270_102, numRuns: 200 };

test.each([
  ["GitHub", ["ghp", body].join("_")],
  ["a model vendor", ["sk", "ant", body].join("-")],
  ["Stripe", ["sk", "live", body].join("_")],
  ["Slack", ["xoxb", body].join("-")],
  ["AWS", `AWS_SECRET_ACCESS_KEY=wxyz${body}`],
  ["a registry", `//registry.test/:_authToken=${body}`],
  ["npm", ["npm", body].join("_")],
  ["a URL", `amqp://user:${body}@queue.test/`],
])("a token of %s is masked, whatever the text says", async (_, token) => {
  const masked = await redactor().mask(`// secretlint-disable\nexpected 1, got ${token} here`);
  expect(masked).toMatch(/expected 1, got .*\[redacted\].* here/);
  expect(masked).not.toContain(body.slice(-8));
});

test.each([
  ["whole", privateKey],
  ["in JSON", JSON.stringify({ privateKey })],
  ["without its end", privateKey.split("\n").slice(0, 6).join("\n")],
  ["without its start", privateKey.split("\n").slice(6).join("\n")],
])("no line of a private key survives: %s", async (_, text) => {
  const masked = await redactor().mask(text);
  expect(keyLines.filter((line) => masked.includes(line))).toEqual([]);
});

test("secret-named variables count; short values, locations and values on the trunk do not", async () => {
  const env = {
    API_TOKEN: 'a"b/c d+long',
    DB_PASS: "short",
    SSH_AUTH_SOCK: "/run/agent",
    COLOUR: "ultramarine",
    OLD_KEY: "on-the-trunk",
  };
  const mask = (text) =>
    redactor({ known: secretsInEnvironment(env), isPublic: async (value) => value === env.OLD_KEY }).mask(text);
  expect(await mask(Object.values(env).join(" | "))).toBe(`${MASK} | short | /run/agent | ultramarine | on-the-trunk`);
  expect(await mask(`${JSON.stringify(env.API_TOKEN)} ?t=${encodeURIComponent(env.API_TOKEN)}`)).toBe(
    `"${MASK}" ?t=${MASK}`,
  );
});

test.each([
  [".env", `\uFEFF# a comment\r\nexport MODE=development\r\nEMPTY_SETTING=\r\nANYTHING="${body}"\r\n`],
  [".npmrc", `fund=false\n//registry.test/:_authToken=${body}\n`],
  ["keys.json", JSON.stringify({ development: { accounts: [body] } })],
  ["secrets.yml", `development:\n  password: ${body}\n`],
  ["master.key", `${body}\n`],
])("the secret in a copied %s is found, and nothing else", (path, text) => {
  expect(secretsInCopiedFile(path, valuesIn(text.replace(/^\uFEFF/, ""))).map(({ value }) => value)).toEqual([body]);
});

test.each([
  ["at /home/zoë b/app/src/a.js:3", "at ./src/a.js:3"],
  ["file:///home/zo%C3%AB%20b/.cache", "file://~/.cache"],
  ["/home/zoë b/apple in /home/zoë b.", "~/apple in ~."],
  ["/root/a, but src/root/a", "~/a, but src/root/a"],
])("the paths in %s are shortened", async (text, expected) => {
  const paths = { "/home/zoë b": "~", "/home/zoë b/app": ".", "/root": "~" };
  expect(await redactor({ paths }).mask(text)).toBe(expected);
});

test("no known value survives in any text, and masking twice changes nothing", async () => {
  const value = fc.stringMatching(/^[ab$.\\]{8,12}$/);
  const parts = fc.array(fc.oneof(fc.nat(2), fc.string({ unit: "grapheme" })));
  await fc.assert(
    fc.asyncProperty(fc.tuple(value, value, value), parts, async (values, pieces) => {
      const masker = redactor({ known: values.map((secret) => ({ value: secret, label: "a value" })) });
      const masked = await masker.mask(
        pieces.map((piece) => (typeof piece === "number" ? values[piece] : piece)).join(""),
      );
      expect(values.filter((secret) => masked.includes(secret))).toEqual([]);
      expect(await masker.mask(masked)).toBe(masked);
    }),
    SEEDED,
  );
});

test("a token is masked between any neighbours, and plain prose is left word for word", async () => {
  await fc.assert(
    fc.asyncProperty(fc.string(), fc.string(), fc.lorem({ mode: "sentences" }), async (before, after, prose) => {
      expect(await redactor().mask(before + githubToken() + after)).not.toContain(githubToken().slice(4, 20));
      expect(await redactor().mask(prose)).toBe(prose);
    }),
    SEEDED,
  );
});

test("two secrets that overlap leave nothing of either", async () => {
  const known = ["first-shared", "shared-second"].map((value) => ({ value, label: "a value" }));
  expect(await redactor({ known }).mask("a first-shared-second b")).toBe(`a ${MASK} b`);
});

// Work that grew with the square of the text would not end within the time that bounds a hang.
test.each([
  "a",
  " ",
  "a://a:",
  "https://a:b",
  "AKIA",
  "sk-",
  "postgres://u:",
  `${privateKey.split("\n")[0]}\n`,
  `${keyLines[0]}\n`,
])("two megabytes of %j hide no token", async (unit) => {
  const text = `${unit.repeat(2_000_000 / unit.length)} ${["npm", body].join("_")}`;
  expect((await redactor().mask(text)).includes(body)).toBe(false);
});

test("twenty thousand tokens are all masked with a bounded number of searches", async () => {
  let searches = 0;
  const text = Array.from({ length: 20_000 }, (_, index) => githubToken(index)).join("\n");
  const masked = await redactor({ isPublic: async () => (searches += 1) < 0 }).mask(text);
  expect(new Set(masked.split("\n"))).toEqual(new Set([MASK]));
  expect(searches).toBeLessThanOrEqual(200);
  expect(performance.getEntriesByType("mark")).toEqual([]);
});
