import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { existsSync, lstatSync, readFileSync, readlinkSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";
import { expect, test, vi } from "vitest";
import { readDistribution } from "../../packaging/parts.mjs";
import { DAY_MS } from "../../src/core/install/counter.ts";
import { enterKey, keepLicenceFresh } from "../../src/install/licence.ts";
import { watchForUpdates } from "../../src/install/updates.ts";
import { Home } from "../../src/store/home.ts";
import { quietFlags } from "../../src/system/chromium.ts";
import { installCopy } from "../support/copies.ts";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { programPath } from "../support/path.ts";
import { testWith } from "../support/programs.ts";

const ours = generateKeyPairSync("ed25519");

function keyFor(days, { privateKey } = ours) {
  const terms = { subscription: "sub_1", expires: new Date(Date.now() + days * DAY_MS).toISOString() };
  const text = Buffer.from(JSON.stringify(terms)).toString("base64url");
  return `${text}.${sign(null, Buffer.from(text), privateKey).toString("base64url")}`;
}

/** A distributor on loopback. `answers` holds a body, or a path to redirect to, for each path. */
async function openDistributor() {
  const requests = [];
  const answers = {};
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, body: request.method === "POST" ? await json(request) : null });
    const answer = answers[request.url] ?? {};
    if (typeof answer === "string") response.writeHead(307, { location: answer }).end();
    else response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `http://127.0.0.1:${server.address().port}`;
  const publicKey = ours.publicKey.export({ type: "spki", format: "pem" });
  return {
    answers,
    bodies: (path) => requests.filter((request) => request.path === path).map(({ body }) => body),
    distribution: {
      counter: { host, key: "project-key" },
      licence: { publicKey, renew: `${host}/renew`, buy: "https://example.test/buy", trialDays: 14 },
      updates: `${host}/latest`,
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

const read = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const backdate = (data, days) =>
  writeFiles(data, { "launches.json": { ...read(data, "launches.json"), firstAt: Date.now() - days * DAY_MS } });

test("the app's launch links the command and is counted, unless it is told not to; no verb is", async () => {
  using distributor = await openDistributor();
  // Over SSH no window opens.
  await using factory = await openFactory({ env: { SHELL: "/bin/sh", SSH_CONNECTION: "x" }, without: ["osascript"] });
  const app = installCopy(factory, "Wayari.app", { distribution: distributor.distribution });
  const link = join(factory.home, "links/wayari");
  const launch = async (env) => expect((await app.run(["--app-launch", app.bin, link], env)).stderr).toBe("");
  const counted = () => distributor.bodies("/i/v0/e/");

  // Finder gives an app none of what a shell exports.
  writeFiles(factory.home, { ".profile": "case $- in *i*) export DO_NOT_TRACK=1;; esac\n" });
  await launch();
  expect(readlinkSync(link)).toBe(app.bin);
  expect((await factory.ok(["status"])).daemon).not.toBeNull();
  writeFiles(factory.home, { ".profile": null });
  await launch({ WAYARI_TELEMETRY: "0" });
  expect(read(factory.data, "launches.json")).toEqual({
    count: 2,
    firstAt: expect.any(Number),
    passed: ["launch_1", "launch_2"],
  });
  for (const verb of ["dock", "status", "licence", "serve --detach"]) await app.wayari(verb.split(" "));
  expect(counted()).toEqual([]);

  await launch();
  backdate(factory.data, 8);
  await Promise.all([launch(), launch(), launch()]);
  expect(counted().map(({ event }) => event)).toEqual(["launch_3", "open_after_7_days", "launch_5"]);
  expect(counted()[2]).toEqual({
    api_key: "project-key",
    event: "launch_5",
    distinct_id: counted()[0].distinct_id,
    properties: {
      version: (await factory.ok(["--version"])).version,
      os: process.platform,
      launch_count: 5,
      days_since_first_launch: 8,
      $process_person_profile: false,
      $geoip_disable: true,
    },
  });
  expect(distributor.bodies("/renew")).toEqual([]);

  expect((await app.wayari(["uninstall"])).data.removed).toEqual([link]);
  expect(lstatSync(link, { throwIfNoEntry: false })).toBeUndefined();
  writeFiles(factory.home, { "links/wayari": "another install" });
  await launch();
  await app.wayari(["uninstall"]);
  expect(readFileSync(link, "utf8")).toBe("another install");
});

test("the bundler takes a distributor's file, and never a private key", async () => {
  using distributor = await openDistributor();
  await using factory = await openFactory();
  const { distribution } = distributor;
  const leak = {
    licence: { ...distribution.licence, publicKey: ours.privateKey.export({ type: "pkcs8", format: "pem" }) },
  };
  writeFiles(factory.root, { good: distribution, blank: "", leak });
  const bundled = (name) => readDistribution(join(factory.root, name), factory.root);
  expect([await bundled("good"), await bundled("blank")]).toEqual([distribution, {}]);
  await expect(bundled("leak")).rejects.toThrow("must be an Ed25519 public key");
});

test("the app takes a directory of its own only where there is no data, and then every copy uses it", async () => {
  await using factory = await openFactory();
  expect(Home.rootForApp(factory.env)).toBe(factory.data);
  const env = { HOME: join(factory.root, "new-home") };
  expect(Home.rootForApp({ ...env, WAYARI_HOME: "/elsewhere" })).toBe("/elsewhere");
  expect(Home.rootFor(env)).toBe(join(env.HOME, ".wayari"));
  const { root } = new Home(Home.rootForApp(env)).create();
  expect(existsSync(join(env.HOME, ".wayari"))).toBe(false);
  writeFiles(env.HOME, { ".wayari/settings.json": "{}" });
  expect([Home.rootFor(env), Home.rootForApp(env)]).toEqual([root, root]);
});

test("after the trial no channel opens without a signed key, and those that are open still merge", async () => {
  using distributor = await openDistributor();
  await using factory = await openFactory();
  const app = installCopy(factory, "app-copy", { distribution: distributor.distribution });
  const { id, checkout } = (await app.wayari(["take", "fix the answer"])).data.channel;
  expect(await app.wayari(["licence"])).toMatchObject({ reason: "trial", message: expect.stringContaining("14 days") });

  backdate(factory.data, 14);
  expect(await app.wayari(["take", "one more"])).toMatchObject({ reason: "needs-licence" });
  factory.commit({ "answer.txt": "right" }, checkout);
  for (const verb of ["ship", "review", "merge"]) expect((await app.wayari([verb, id])).status).toBe("ok");
  expect(await factory.wayari(["licence"])).toMatchObject({ reason: "free" });

  const [otherTerms, signature] = [keyFor(999).split(".")[0], keyFor(1).split(".")[1]];
  for (const forged of [keyFor(30, generateKeyPairSync("ed25519")), `${otherTerms}.${signature}`, "nonsense"])
    expect(await app.wayari(["licence", forged])).toMatchObject({ reason: "bad-licence" });
  expect(distributor.bodies("/renew")).toEqual([]);

  const expired = keyFor(-8);
  distributor.answers["/renew"] = { key: keyFor(30, generateKeyPairSync("ed25519")) };
  const wrapped = ` "${expired.slice(0, 70)}\r\n${expired.slice(70)}"`;
  expect(await app.wayari(["licence", wrapped])).toMatchObject({ reason: "needs-licence" });
  expect(distributor.bodies("/renew")).toEqual([{ subscription: "sub_1", key: expired }]);
  distributor.answers["/renew"] = { key: keyFor(30) };
  expect((await app.wayari(["take", "one more"])).status).toBe("ok");

  expect(await app.wayari(["licence", expired])).toMatchObject({ reason: "bad-licence" });

  await app.wayari(["stop"]);
  const later = keyFor(60);
  distributor.answers["/renew"] = { key: later };
  utimesSync(join(factory.data, "licence.json"), 0, 0);
  await app.wayari(["status"]);
  await eventually(() => read(factory.data, "licence.json").key === later);

  distributor.answers["/renew"] = "/elsewhere";
  const asked = distributor.bodies("/renew").length;
  await app.wayari(["serve", "--detach"]);
  await eventually(() => distributor.bodies("/renew").length > asked);
  expect(await app.wayari(["licence"])).toMatchObject({ reason: "licensed" });
  expect(distributor.bodies("/elsewhere")).toEqual([]);
});

test("a key is renewed every twelve hours, and updates are looked for once a day", async () => {
  using distributor = await openDistributor();
  await using factory = await openFactory();
  writeFiles(factory.root, { "copy/distribution.json": distributor.distribution });
  const [home, self] = [new Home(factory.data), [process.execPath, join(factory.root, "copy/bin/wayari.js")]];
  enterKey(home, distributor.distribution.licence, keyFor(30));
  using fetches = vi.spyOn(globalThis, "fetch");
  const asked = () => fetches.mock.calls.map(([url]) => new URL(url).pathname).join(" ");
  vi.useFakeTimers({ toFake: ["setInterval", "Date"] });
  try {
    keepLicenceFresh({ home, env: {}, self });
    watchForUpdates(self);
    vi.advanceTimersByTime(DAY_MS / 2 - 1);
    expect(asked()).toBe("/renew /latest");
    vi.advanceTimersByTime(DAY_MS / 2 + 1);
    expect(asked()).toBe("/renew /latest /renew /renew /latest");
  } finally {
    vi.useRealTimers();
  }
  await eventually(() => distributor.bodies("/renew").length === 3);
});

testWith("chromium")("the dock links to a newer version", async () => {
  using distributor = await openDistributor();
  await using factory = await openFactory();
  distributor.answers["/latest"] = { version: "99.0.0", url: "https://example.test/download" };
  const app = installCopy(factory, "app-copy", { distribution: distributor.distribution });
  const browser = await chromium.launch({
    executablePath: programPath("chromium"),
    args: quietFlags(),
    env: { ...factory.env, HOME: join(factory.root, "browser") },
  });
  await using _browser = { [Symbol.asyncDispose]: () => browser.close() };
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto((await app.wayari(["dock", "--print"])).data.url);
  expect(await page.getByRole("link", { name: "99.0.0" }).getAttribute("href")).toBe("https://example.test/download");
  expect(distributor.bodies("/latest")).toEqual([null]);
});
