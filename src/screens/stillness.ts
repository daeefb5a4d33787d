/**
 * Makes a page draw the same pixels every time.
 *
 * Its clock stands still while anything loads, and runs in fixed steps in between, so no timer ever races the network.
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";

/** Chromium's own sources of chance: tiles that are redrawn in part, and pictures that are decoded late. */
export const STILL_FLAGS = ["--disable-partial-raster", "--disable-checker-imaging", "--disable-lcd-text"];

const PAGE_TIME = Date.UTC(2026, 0, 15, 12);
/** The first lets a page start up and ask for its data. The rest let what it then shows finish arriving. */
const STEPS_MS = [100, 400, 1500];
/** A page counts as loaded once it has asked for nothing in this long. */
const QUIET_MS = 60;
/** A page that streams is never quiet. */
const MOST_WAITING_MS = 5000;

/** Runs before the page's own scripts. */
const SEED_CHANCE = `{
  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}`;

/** Runs in the page. A lazy picture below the fold would otherwise be a hole, and a late font a changed screen. */
const LOAD_EVERYTHING = `(async () => {
  for (const image of document.images) image.loading = "eager";
  // An optional font is used only if it wins a race.
  const insist = (holder) => {
    try {
      for (const rule of holder.cssRules ?? []) {
        if (rule instanceof CSSFontFaceRule && /optional|fallback/.test(rule.style.getPropertyValue("font-display")))
          rule.style.setProperty("font-display", "swap");
        else insist(rule.styleSheet ?? rule);
      }
    } catch {}
  };
  for (const sheet of document.styleSheets) insist(sheet);
  document.documentElement.getBoundingClientRect();
  await Promise.allSettled([document.fonts.ready, ...[...document.images].map((image) => image.decode())]);
})()`;

/** Runs in the page. Playwright stops CSS and Web Animations, and none of these. */
const REWIND = `(async () => {
  for (const svg of document.querySelectorAll("svg")) (svg.pauseAnimations(), svg.setCurrentTime(0));
  await Promise.all([...document.querySelectorAll("video")].map((video) => {
    video.autoplay = false;
    video.pause();
    if (video.currentTime === 0) return null;
    video.currentTime = 0;
    return new Promise((resolve) => video.addEventListener("seeked", resolve));
  }));
})()`;

/** Call before the page is opened. Gives the function that waits, once it is, until the page is still. */
export async function holdStill(page: Page): Promise<() => Promise<void>> {
  const open = new Set<object>();
  let busyAt = performance.now();
  const ended = (request: object): void => void (open.delete(request), (busyAt = performance.now()));
  page
    .on("request", (request) => ["eventsource", "media"].includes(request.resourceType()) || open.add(request))
    .on("requestfinished", ended)
    .on("requestfailed", ended);
  await Promise.all([page.addInitScript(SEED_CHANCE), page.clock.pauseAt(PAGE_TIME)]);

  async function quiet(): Promise<void> {
    const deadline = performance.now() + MOST_WAITING_MS;
    do {
      while ((open.size > 0 || performance.now() - busyAt < QUIET_MS) && performance.now() < deadline) await sleep(10);
      // On a busy machine, silence may only mean that the page has not had its turn. Its answer shows that it has.
      await inTime(page.evaluate(LOAD_EVERYTHING));
    } while ((open.size > 0 || performance.now() - busyAt < QUIET_MS) && performance.now() < deadline);
    open.clear();
  }

  return async () => {
    for (const ms of STEPS_MS) {
      await quiet();
      // A timer that throws is the page's own affair.
      await page.clock.runFor(ms).catch(() => undefined);
    }
    await quiet();
    await inTime(page.evaluate(REWIND));
  };
}

/** A page that moves to another address drops what it was asked, and a picture may never finish loading. */
async function inTime(asked: Promise<unknown>): Promise<void> {
  await Promise.race([asked.catch(() => undefined), sleep(MOST_WAITING_MS, null, { ref: false })]);
}
