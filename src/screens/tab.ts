/** One tab pictures screen after screen, as opening a tab costs more than a picture does. Each is a first visit. */

import { join } from "node:path";
import type { Browser } from "playwright-core";
import { messageOf, refuse } from "../core/refusal.ts";
import type { Picture, Screen } from "../core/screens.ts";
import { headline } from "../core/text.ts";
import { readPage } from "./read-page.ts";
import { holdStill } from "./stillness.ts";

export interface Captured extends Picture {
  /** All that can be read in it, so that a picture of a secret can be kept on this machine. */
  text: string;
}

export type Tab = (origin: string, screen: Screen, folder: string) => Promise<Captured>;

const PAGE_LIMIT_MS = 60_000;
const HEIGHT = 900;
const MOST_FAULTS = 5;
const DRAWN_WITH = new Set(["script", "stylesheet", "font", "image"]);

export async function openTab(browser: Browser): Promise<Tab> {
  const page = await browser.newPage({ reducedMotion: "reduce", timezoneId: "UTC", locale: "en-US" });
  page.setDefaultTimeout(PAGE_LIMIT_MS);
  const [settle, devtools] = await Promise.all([holdStill(page), page.context().newCDPSession(page)]);
  // Chromium fails the navigation itself when an error has no body, so the status is taken as it arrives.
  let status = 0;
  const faults = new Set<string>();
  page.on("pageerror", ({ message }) => faults.add(`threw: ${headline(message, 160)}`));
  page.on("response", (response) => {
    const request = response.request();
    if (request.isNavigationRequest() && response.frame() === page.mainFrame()) status = response.status();
    else if (response.status() >= 400 && DRAWN_WITH.has(request.resourceType()))
      faults.add(`got ${response.status()} for ${headline(new URL(request.url()).pathname, 160)}`);
  });

  async function forget(origin: string): Promise<void> {
    if (page.url() === "about:blank") return;
    await page.evaluate('sessionStorage.clear(); name = ""');
    await page.goto("about:blank");
    await Promise.all([
      page.context().clearCookies(),
      devtools.send("Storage.clearDataForOrigin", { origin, storageTypes: "all" }),
    ]);
  }

  return async (origin, { key, path: route, width }, folder) => {
    try {
      await forget(origin);
      await page.setViewportSize({ width, height: HEIGHT });
      status = 0;
      faults.clear();
      const failure = await page.goto(origin + route).then(
        () => null,
        (error: unknown) => error,
      );
      if (status >= 400) throw new Error(`${route} answered ${status}.`);
      if (failure) throw failure;
      await settle();
      const path = join(folder, `${key.replace(":", "_")}.png`);
      await page.screenshot({ path, fullPage: true, animations: "disabled", caret: "hide" });
      const { drawnWidth, ...read } = await readPage(page);
      const tooWide = drawnWidth > width ? [`is ${drawnWidth} wide, and scrolls sideways`] : [];
      return { key, path, ...read, faults: [...tooWide, ...[...faults].toSorted().slice(0, MOST_FAULTS)] };
    } catch (error) {
      const cause = messageOf(error).split("\n")[0];
      return refuse("screen-failed", `${key} could not be captured: ${cause}`, `wayari look ${key}`);
    }
  };
}
