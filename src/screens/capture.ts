/** Takes pictures of screens, with the repository's own playwright-core and the machine's own Chromium. */

import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Browser, BrowserType } from "playwright-core";
import type { Env } from "../core/environment.ts";
import { messageOf, refuse } from "../core/refusal.ts";
import type { Apps, Screen } from "../core/screens.ts";
import { headline, unique } from "../core/text.ts";
import { findChromium, headlessFlags } from "../system/chromium.ts";
import { installLine } from "../system/programs.ts";
import { startApp, type AppSurroundings } from "./app-server.ts";
import { STILL_FLAGS } from "./stillness.ts";
import { openTab, type Captured, type Tab } from "./tab.ts";

const MOST_TABS = 4;
/** Opening a tab costs about as much as this many pictures do. */
const SCREENS_FOR_A_TAB = 3;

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

async function launch(chromium: BrowserType, env: Env): Promise<Browser> {
  // With no path, Playwright looks for the one that `playwright install` may have put on the machine.
  const executablePath = findChromium(env) ?? undefined;
  try {
    return await chromium.launch({
      executablePath,
      env,
      args: [...headlessFlags(), ...STILL_FLAGS],
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (error) {
    const said = messageOf(error);
    if (!executablePath && /executable doesn't exist|not supported/i.test(said))
      refuse(
        "no-chromium",
        "No Chromium or Chrome is installed, and Wayari downloads none.",
        installLine("chromium", env),
      );
    const cause = /FATAL:.*/.exec(said)?.[0] ?? said.split("\n")[0] ?? "";
    return refuse(
      "chromium-failed",
      `${executablePath ?? "Playwright's Chromium"} did not start: ${headline(cause, 300)} An agent's sandbox can cause that.`,
      "CHROME_PATH=<another Chromium> wayari look",
    );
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
  const browser = await launch(chromium, env);
  const pictures = new Map<Screen, Captured>();
  try {
    const count = Math.min(MOST_TABS, availableParallelism(), Math.ceil(screens.length / SCREENS_FOR_A_TAB));
    const tabs = await Promise.all(Array.from({ length: count }, () => openTab(browser)));
    for (const [name, app] of wanted) {
      await using running = await startApp(name, app, surroundings);
      const queue = screens.filter((screen) => screen.app === name).values();
      const work = async (picture: Tab): Promise<void> => {
        for (const screen of queue) {
          surroundings.signal.throwIfAborted();
          pictures.set(screen, await picture(running.origin, screen, folder));
        }
      };
      await Promise.all(tabs.map(work));
    }
  } finally {
    await browser.close();
  }
  return screens.flatMap((screen) => pictures.get(screen) ?? []);
}
