/** How soon the dock is usable with 200 channels, how soon it shows an event, and what it weighs. */

import { readdirSync, readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { openBrowser } from "../test/support/browser.ts";
import { openFactory, writeFiles } from "../test/support/factory.ts";

const CHANNELS = 200;
const LOADS = 9;
const EVENTS = 20;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const spread = (times) => `median ${median(times).toFixed(0)} ms, worst ${Math.max(...times).toFixed(0)} ms`;

/** Runs in the page. Notes the time of the first frame drawn after each change to the list. */
function noteFrames() {
  globalThis.frameTimes = [];
  new MutationObserver(() => {
    const rows = document.querySelectorAll(".row").length;
    const isStopped = document.querySelector('[aria-label="Resting"]')?.textContent.includes("Stopped");
    requestAnimationFrame(() =>
      setTimeout(() => globalThis.frameTimes.push({ rows, isStopped, at: Date.now(), sinceStart: performance.now() })),
    );
  }).observe(document, { childList: true, subtree: true, characterData: true });
}

test("the dock", { timeout: 120_000 }, async () => {
  await using factory = await openFactory({ agent: "save answer.txt right; wayari done" });
  const { channel } = await factory.ok(["do", "fix the answer", "--wait"]);
  const taken = await factory.take("watch this one");
  const journal = readFileSync(join(factory.data, "channels", channel.id, "journal.jsonl"), "utf8");
  for (let copy = 2; copy < CHANNELS; copy += 1)
    writeFiles(factory.data, {
      [`channels/copy-${copy}/journal.jsonl`]: journal.replaceAll(channel.id, `copy-${copy}`),
    });

  await using browser = await openBrowser(factory);
  const { page } = browser;
  await page.addInitScript(noteFrames);
  // The page keeps its own times, so looking seldom costs no accuracy and takes no core from it.
  async function frameWhen(isWanted) {
    for (;;) {
      await sleep(200);
      const frame = (await page.evaluate("frameTimes")).find(isWanted);
      if (frame) return frame;
    }
  }

  const loads = [];
  for (let load = 0; load < LOADS; load += 1) {
    await page.goto("about:blank");
    await factory.ok(["dock", "--stop"]);
    await page.goto((await factory.ok(["dock"])).url, { waitUntil: "commit" });
    loads.push((await frameWhen(({ rows }) => rows === CHANNELS)).sinceStart);
  }
  await page.keyboard.press("j");
  expect(await page.evaluate("document.activeElement.className")).toBe("row");

  const events = [];
  for (let event = 0; event < EVENTS; event += 1) {
    const [verb, type] = event % 2 === 0 ? ["kill", "killed"] : ["resume", "resumed"];
    await factory.ok([verb, taken.id]);
    const { at } = factory.events(taken.id, type).at(-1);
    events.push((await frameWhen((frame) => frame.at >= at && frame.isStopped === (verb === "kill"))).at - at);
  }

  const built = join(import.meta.dirname, "../dist/dock");
  const bytes = readdirSync(built).reduce((sum, name) => sum + gzipSync(readFileSync(join(built, name))).length, 0);
  console.log(
    [
      `usable with ${CHANNELS} channels: ${spread(loads)} (target 300 ms)`,
      `an event on screen: ${spread(events)} (target 100 ms)`,
      `compressed: ${(bytes / 1000).toFixed(1)} kB (target 100 kB)`,
      `load: ${loadavg()[0].toFixed(1)}`,
    ].join("\n"),
  );
});
