/**
 * Makes a page draw the same pixels every time.
 *
 * Its clock stands still while anything loads, and runs in fixed steps in between, so no timer ever races the network.
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { Frame, Page } from "playwright-core";
import { INSTALL_CLOCK, runClock } from "./page-clock.ts";

/** Chromium's own sources of chance: a graphics card, tiles that are redrawn in part, and pictures that move or decode late. */
export const STILL_FLAGS = [
  "--disable-gpu",
  "--disable-partial-raster",
  "--disable-checker-imaging",
  "--disable-lcd-text",
  // This replaces Playwright's own use of the flag, which says that there is a mouse.
  "--blink-settings=imageAnimationPolicy=2,primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/** The first lets a page start up and ask for its data. The rest let what it then shows finish arriving. */
const STEPS_MS = [100, 400, 1500];
/** A page counts as loaded once it has asked for nothing in this long. */
const QUIET_MS = 60;
/** A page that streams is never quiet. */
const MOST_WAITING_MS = 10_000;
const LONGEST_ANSWER_MS = 20_000;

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

/** Call before anything is opened in the tab. Gives the function that waits until what it shows is still. */
export async function holdStill(page: Page): Promise<() => Promise<void>> {
  const open = new Set<object>();
  let busyAt = 0;
  const ended = (request: object): void => void (open.delete(request), (busyAt = performance.now()));
  page
    .on("request", (request) => request.resourceType() === "eventsource" || open.add(request))
    .on("requestfinished", ended)
    .on("requestfailed", ended)
    // A browser reads a long video only as far as it has played.
    .on("response", (response) => response.request().resourceType() === "media" && ended(response.request()));
  await page.addInitScript(INSTALL_CLOCK);
  const inEveryFrame = (script: string): Promise<void> =>
    inTime(Promise.allSettled(loadedFrames(page).map((frame) => frame.evaluate(script))));

  async function quiet(): Promise<void> {
    const deadline = performance.now() + MOST_WAITING_MS;
    const isBusy = (): boolean =>
      (open.size > 0 || performance.now() - busyAt < QUIET_MS) && performance.now() < deadline;
    do {
      while (isBusy()) await sleep(10);
      // On a busy machine, silence may only mean that the page has not had its turn. Its answer shows that it has.
      await inEveryFrame(LOAD_EVERYTHING);
    } while (isBusy());
    open.clear();
  }

  return async () => {
    for (const ms of STEPS_MS) {
      await quiet();
      await inEveryFrame(runClock(ms));
    }
    await quiet();
    await inEveryFrame(REWIND);
  };
}

/** A lazy frame that never loaded has no address, and would never answer. */
export const loadedFrames = (page: Page): Frame[] => page.frames().filter((frame) => frame.url() !== "");

/** A picture may never finish loading. */
async function inTime(asked: Promise<unknown>): Promise<void> {
  await Promise.race([asked, sleep(LONGEST_ANSWER_MS, null, { ref: false })]);
}
