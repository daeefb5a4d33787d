/** Takes pictures of screens, with the repository's own playwright-core and the machine's own Chromium. */

import { createRequire } from "node:module";
import { join } from "node:path";
import type { Browser, BrowserType } from "playwright-core";
import { messageOf, refuse } from "../core/refusal.ts";
import type { Apps, Screen } from "../core/screens.ts";
import { headline, unique } from "../core/text.ts";
import { findChromium, quietFlags } from "../system/chromium.ts";
import { installLine } from "../system/programs.ts";
import { startApp, type AppSurroundings } from "./app-server.ts";

export interface Picture {
  key: string;
  path: string;
  /** The Never rules that a program can check, where the rendered page breaks them. */
  breaks: { rule: string; text: string }[];
}

const PAGES_AT_ONCE = 4;
const PAGE_LIMIT_MS = 60_000;
/** A page counts as loaded once it has asked for nothing in this long. */
const QUIET_MS = 150;
/** A page that polls or streams is never quiet. */
const MOST_SETTLING_MS = 5000;

/** Runs in the page. A lazy picture below the fold would otherwise be a hole, and a late font a changed screen. */
const SETTLE = `(async () => {
  for (const image of document.images) image.loading = "eager";
  await Promise.allSettled([document.fonts.ready, ...[...document.images].map((image) => image.decode())]);
})()`;

/** Runs in the page. A line of a headline is a run of its text boxes that overlap in height. */
const CHECK_RULES = `(() => {
  const dashed = document.body.innerText.split("\\n").filter((line) => line.includes("\\u2014"));
  const tall = [...document.querySelectorAll("h1")].filter((headline) => {
    const boxes = [];
    const walker = document.createTreeWalker(headline, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const range = document.createRange();
      range.selectNodeContents(walker.currentNode);
      boxes.push(...[...range.getClientRects()].filter(({ width }) => width > 0));
    }
    let [lines, bottom] = [0, -Infinity];
    for (const box of boxes.sort((a, b) => a.top - b.top)) {
      if (box.top + box.height / 2 > bottom) [lines, bottom] = [lines + 1, box.bottom];
    }
    return headline.offsetWidth > 1 && lines > 2;
  });
  return [
    ...dashed.slice(0, 10).map((text) => ({ rule: "no-em-dash", text })),
    ...tall.map(({ innerText }) => ({ rule: "headline-two-lines", text: innerText })),
  ];
})()`;

function repositorysPlaywright(folders: readonly string[]): BrowserType {
  for (const folder of folders) {
    const require = createRequire(join(folder, "package.json"));
    for (const name of ["playwright-core", "playwright", "@playwright/test"]) {
      try {
        return (require(name) as { chromium: BrowserType }).chromium;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
      }
    }
  }
  return refuse(
    "no-playwright",
    "This repository has no playwright-core installed, and Wayari downloads none.",
    "npm install --save-dev playwright-core",
  );
}

async function takePicture(
  browser: Browser,
  origin: string,
  { key, path: route, width }: Screen,
  folder: string,
): Promise<Picture> {
  const page = await browser.newPage({
    viewport: { width, height: 900 },
    reducedMotion: "reduce",
    timezoneId: "UTC",
    locale: "en-US",
  });
  try {
    page.setDefaultTimeout(PAGE_LIMIT_MS);
    let open = 0;
    let busyAt = performance.now();
    const note = (change: number) => (): void => void ([open, busyAt] = [open + change, performance.now()]);
    page.on("request", note(1)).on("requestfinished", note(-1)).on("requestfailed", note(-1));
    // Chromium fails the navigation itself when an error has no body, so the status is taken as it arrives.
    let status = 0;
    page.on("response", (response) => {
      if (response.request().isNavigationRequest() && response.frame() === page.mainFrame()) status = response.status();
    });
    const failure = await page.goto(origin + route).then(
      () => null,
      (error: unknown) => error,
    );
    if (status >= 400) throw new Error(`${route} answered ${status}.`);
    if (failure) throw failure;
    const isBusy = (): boolean => open > 0 || performance.now() - busyAt < QUIET_MS;
    for (const began = performance.now(); isBusy() && performance.now() - began < MOST_SETTLING_MS;)
      await page.waitForTimeout(QUIET_MS / 5);
    await page.evaluate(SETTLE);
    const path = join(folder, `${key.replace(":", "_")}.png`);
    await page.screenshot({ path, fullPage: true, animations: "disabled", caret: "hide" });
    const breaks = await page.evaluate<Picture["breaks"]>(CHECK_RULES);
    return { key, path, breaks: breaks.map(({ rule, text }) => ({ rule, text: headline(text, 160) })) };
  } catch (error) {
    return refuse(
      "screen-failed",
      `${key} could not be captured: ${messageOf(error).split("\n")[0]}`,
      `wayari look ${key}`,
    );
  } finally {
    await page.close();
  }
}

/** One browser serves every screen, and one server every screen of an app. */
export async function captureScreens(
  apps: Apps,
  screens: readonly Screen[],
  folder: string,
  surroundings: AppSurroundings,
): Promise<Picture[]> {
  const { root, env } = surroundings;
  const wanted = Object.entries(apps).filter(([name]) => screens.some(({ app }) => app === name));
  const chromium = repositorysPlaywright(unique([root, ...wanted.map(([, { dir }]) => join(root, dir))]));
  const executablePath =
    findChromium(env) ??
    refuse(
      "no-chromium",
      "No Chromium or Chrome is installed, and Wayari downloads none.",
      installLine("chromium", env),
    );
  const browser = await chromium.launch({
    executablePath,
    env,
    args: quietFlags(),
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
  const pictures = new Map<Screen, Picture>();
  try {
    for (const [name, app] of wanted) {
      await using running = await startApp(name, app, surroundings);
      const queue = screens.filter((screen) => screen.app === name).values();
      const worker = async (): Promise<void> => {
        for (const screen of queue) {
          surroundings.signal.throwIfAborted();
          pictures.set(screen, await takePicture(browser, running.origin, screen, folder));
        }
      };
      await Promise.all(Array.from({ length: PAGES_AT_ONCE }, worker));
    }
  } finally {
    await browser.close();
  }
  return screens.flatMap((screen) => pictures.get(screen) ?? []);
}
