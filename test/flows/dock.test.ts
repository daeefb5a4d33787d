import { chmodSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "vitest";
import { expectAccessible, openBrowser } from "../support/browser.ts";
import { openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

testWith("tmux", "chromium")(
  "a person takes a held channel to a merge in the dock, by keyboard, at 390 wide",
  async () => {
    await using factory = await openFactory({
      agent: `[ $shift_number = 1 ] && exec wayari done --no-change '${MARKUP}'
      echo 'printed ${MARKUP}'; wayari request-act "run the migration on \u202Eevil" && save answer.txt "$(echo '${MARKUP}'; seq 80)" && wayari done`,
      reviewer: `wayari finding answer.txt:1 'found ${MARKUP}' --severity should-fix; wayari done`,
    });
    factory.git(["config", "diff.noprefix", "true"]);
    factory.git(["config", "color.diff", "always"]);
    await using browser = await openBrowser(factory);
    const { page } = browser;
    await page.goto((await factory.ok(["dock"])).url);
    await page.getByText("No live channels").waitFor();
    await expectAccessible(page);

    const { id } = (await factory.wayari(["start", `fix ${MARKUP}`])).data.channel;
    await page.getByRole("region", { name: "Waits on you" }).getByText("Held").waitFor();
    await expectAccessible(page);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.getByRole("tabpanel").getByText("Held (no-change)").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("look again");
    for (const key of ["Escape", "Escape"]) await page.keyboard.press(key);
    await page.locator(".row:focus").press("Enter");
    expect(await page.getByRole("textbox").inputValue()).toBe("look again");
    await page.keyboard.press("/");
    await page.keyboard.press("Enter");

    await page.getByText("It asks to run the migration on <U+202E>evil.").waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.press("2");
    await page.getByText(`printed ${MARKUP}`).waitFor();
    await expectAccessible(page);
    await page.keyboard.press("a");
    await page.keyboard.press("Enter");
    await page.locator("h1:focus").waitFor();

    const { readyHead } = await factory.until(id, "ready");
    await page.keyboard.press("3");
    await page.locator(".file .finding", { hasText: `found ${MARKUP}` }).waitFor();
    await expectAccessible(page);
    expect(await page.locator("img").count()).toBe(0);
    await page.keyboard.press("PageDown");
    await page.waitForFunction(() => document.querySelector(".sheet").scrollTop > 0);
    const { entries } = await factory.ok(["thread"]);
    expect(entries.filter(({ text }) => text.startsWith("draft pull request"))).toHaveLength(1);

    await factory.killDaemon();
    await page.getByRole("alert").getByText("wayari serve --detach").waitFor();
    await page.getByRole("button", { name: `Merge ${readyHead.slice(0, 7)}`, disabled: false }).waitFor();
    await page.keyboard.press("m");
    await page.keyboard.press("Enter");
    await page.getByRole("status").getByText("Merged").waitFor();
    expect(factory.git(["rev-parse", "main"])).toBe(readyHead);

    await page.reload();
    await page.getByText("app main is green").waitFor();
    await factory.ok(["dock", "--stop"]);
    await page.getByText("The dock's server has gone").waitFor();
    expect(browser.faults).toEqual([]);
  },
);

testWith("git")("a snap's window is given only files that a snap can open", async () => {
  await using factory = await openFactory();
  const snap = join(factory.root, "snap/bin/chromium");
  writeFiles(factory.root, { "snap/bin/chromium": `#!/bin/sh\necho "$1 $2" > "$SIGNALS/flags"; exit 1` });
  chmodSync(snap, 0o755);
  await factory.ok(["dock"], { env: { DISPLAY: ":none", CHROME_PATH: snap } });
  const folder = join(factory.home, "snap/chromium/common/wayari");
  expect(await factory.marked("flags")).toBe(`--app=file://${folder}/open.html --user-data-dir=${folder}/browser`);
});

testWith("git")("a browser that opens no window leaves an address that works", async () => {
  await using factory = await openFactory();
  const answer = await factory.wayari(["dock"], { env: { DISPLAY: ":none", CHROME_PATH: "/usr/bin/false" } });
  expect(answer).toMatchObject({ reason: "address", message: expect.stringContaining("false opened no window") });
  const { origin, hash } = new URL(answer.data.url);
  const headers = { origin, authorization: `Bearer ${hash.slice(1)}` };
  expect((await fetch(`${origin}/session`, { method: "POST", headers })).status).toBe(200);
});

testWith("git")("only the page that was given the address gets in, and only to the dock's verbs", async () => {
  await using factory = await openFactory();
  const { url, port } = await factory.ok(["dock"]);
  const own = `127.0.0.1:${port}`;
  const post = (path, secret, headers = {}, body = "{}") =>
    new Promise((resolve) => {
      const options = {
        host: "127.0.0.1",
        port,
        path,
        method: "POST",
        headers: { host: own, origin: `http://${own}`, authorization: `Bearer ${secret}`, ...headers },
      };
      request(options, async (response) => {
        // A feed never ends.
        const { value } = await createInterface(response)[Symbol.asyncIterator]().next();
        response.destroy();
        resolve({ code: response.statusCode, token: response.headers["dock-token"], ...JSON.parse(value) });
      }).end(body);
    });
  const ticket = new URL(url).hash.slice(1);
  expect((await post("/verbs/status", ticket)).code).toBe(401);
  expect((await post("/session", ticket, { origin: "http://127.0.0.1:1" })).code).toBe(403);
  const { token, data } = await post("/session", ticket);
  expect(data.channels).toEqual([]);
  expect((await post("/feed", ticket)).code).toBe(401);
  expect((await post("/session", ticket)).code).toBe(401);

  expect(await post("/verbs/status", token)).toMatchObject({ code: 200, status: "ok" });
  expect(
    (await post("/verbs/status", token, { host: `rebound.test:${port}`, origin: `http://rebound.test:${port}` })).code,
  ).toBe(403);
  expect((await post("/verbs/status", token, { origin: "null" })).code).toBe(403);
  expect((await post("/verbs/status", token, {}, "{")).code).toBe(400);
  expect((await post("/verbs/merge", token, {}, '{"channel":"x"}')).code).toBe(400);
  for (const verb of ["grant", "stop", "start"]) expect((await post(`/verbs/${verb}`, token)).code).toBe(404);
  expect((await fetch(url)).headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'sha256-\S+'; style-src 'sha256-\S+';/,
  );
});
