import { expect, test } from "vitest";
import { supersedes } from "../../src/core/install/builds.ts";
import { afterLaunch, DAY_MS, isCountingOff, noLaunches } from "../../src/core/install/counter.ts";
import { parseDistribution } from "../../src/core/install/distribution.ts";
import { opensChannel, entitlementOf } from "../../src/core/install/licence.ts";

const copy = (version, builtAt, entry) => ({ build: { version, builtAt, id: `${version} ${builtAt}` }, entry });

test.each([
  ["a daemon with no stamp", copy("0.1.0", 1, "a"), {}, true],
  ["a lower version that was built later", copy("0.10.0", 1, "a"), copy("0.9.0", 2, "b"), true],
  ["its own release candidate", copy("1.0.0", 1, "a"), copy("1.0.0-rc.1", 2, "b"), true],
  ["an earlier build of its version", copy("0.1.0", 2, "a"), copy("0.1.0", 1, "b"), true],
  ["a higher version that it was installed over", copy("0.2.0", 1, "a"), copy("0.3.0", 2, "a"), true],
  ["a higher version elsewhere", copy("0.2.0", 9, "a"), copy("0.3.0", 2, "b"), false],
  ["the same code elsewhere", copy("0.2.0", 1, "a"), copy("0.2.0", 1, "b"), false],
])("a command meets %s", (_name, mine, running, replaces) => {
  expect(supersedes(mine, running)).toBe(replaces);
});

test("two hundred launches make seven events", () => {
  let launches = noLaunches(0);
  const sent = [];
  for (let launch = 1; launch <= 200; launch++) {
    const after = afterLaunch(launches, ((launch - 1) * DAY_MS) / 2);
    launches = after.launches;
    sent.push(...after.events.map((event) => `${launch} ${event}`));
  }
  expect(sent.join()).toBe(
    "1 launch_1,2 launch_2,3 launch_3,5 launch_5,10 launch_10,15 open_after_7_days,61 open_after_30_days",
  );
});

test.each([
  [{}, false],
  [{ DO_NOT_TRACK: "0", WAYARI_TELEMETRY: "1" }, false],
  [{ DO_NOT_TRACK: "1", WAYARI_TELEMETRY: "1" }, true],
  [{ DO_NOT_TRACK: "true" }, true],
  [{ WAYARI_TELEMETRY: "0" }, true],
  [{ WAYARI_TELEMETRY: "Off " }, true],
])("with %o the counter is off: %s", (env, isOff) => expect(isCountingOff(env)).toBe(isOff));

test.each([
  [null, -5, "trial", "14 days left"],
  [null, 13.9, "trial", "1 day left"],
  [null, 14, "lapsed", "The trial is over"],
  [100, 99, "licensed", "until 1970-04-11"],
  [100, 106, "licensed", "works until 1970-04-18"],
  [100, 107, "lapsed", "ran out on 1970-04-11"],
])("a key until day %s, on day %s, is %s", (expires, day, state, says) => {
  const terms = expires && { subscription: "s", expiresAt: expires * DAY_MS };
  expect(entitlementOf(terms, { firstAt: 0, days: 14 }, day * DAY_MS)).toEqual({
    state,
    message: expect.stringContaining(says),
  });
});

test("of the verbs with several forms, only those that open a channel need a licence", () => {
  expect([opensChannel("loop", { action: "start" }), opensChannel("propose", { approve: true })]).toEqual([true, true]);
  expect([opensChannel("loop", { action: "stop" }), opensChannel("propose", {})]).toEqual([false, false]);
});

test.each([
  ['{ "updates": "http://example.test/latest" }', "https://"],
  ['{ "updates": "http://127.0.0.1:1@example.test/" }', "https://"],
  ['{ "license": {} }', "Did you mean licence?"],
])("a distributor's file %s is refused", (text, says) => {
  expect(() => parseDistribution(text, "file")).toThrow(says);
});
