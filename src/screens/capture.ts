/** Takes pictures of screens, with the repository's own playwright-core and the machine's own Chromium. */

import { createRequire } from "node:module";
import { join } from "node:path";
import type { Browser, BrowserType } from "playwright-core";
import { messageOf, refuse } from "../core/refusal.ts";
import type { Apps, Picture, Screen } from "../core/screens.ts";
import { headline, unique } from "../core/text.ts";
import { findChromium, quietFlags } from "../system/chromium.ts";
import { installLine } from "../system/programs.ts";
import { startApp, type AppSurroundings } from "./app-server.ts";
import { readPage } from "./read-page.ts";
import { holdStill, STILL_FLAGS } from "./stillness.ts";

export interface Captured extends Picture {
  /** All that can be read in it, so that a picture of a secret can be kept on this machine. */
  text: string;
}

const PAGES_AT_ONCE = 4;
const PAGE_LIMIT_MS = 60_000;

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
): Promise<Captured> {
  const page = await browser.newPage({
    viewport: { width, height: 900 },
    reducedMotion: "reduce",
    timezoneId: "UTC",
    locale: "en-US",
  });
  try {
    page.setDefaultTimeout(PAGE_LIMIT_MS);
    const settle = await holdStill(page);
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
    await settle();
    const path = join(folder, `${key.replace(":", "_")}.png`);
    await page.screenshot({ path, fullPage: true, animations: "disabled", caret: "hide" });
    return { key, path, ...(await readPage(page)) };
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
): Promise<Captured[]> {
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
  const browser = await chromium
    .launch({
      executablePath,
      env,
      args: [...quietFlags(), ...STILL_FLAGS],
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    })
    .catch((error: unknown) => {
      const cause = /FATAL:.*/.exec(messageOf(error))?.[0] ?? messageOf(error).split("\n")[0] ?? "";
      return refuse(
        "chromium-failed",
        `${executablePath} did not start: ${headline(cause, 300)} An agent's sandbox can cause that.`,
        "CHROME_PATH=<another Chromium> wayari look",
      );
    });
  const pictures = new Map<Screen, Captured>();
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
