import { join } from "node:path";
import type { Env } from "../core/environment.ts";
import { findProgram } from "./process.ts";

const NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
  "brave-browser",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
  "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

/** The machine's own Chromium. Wayari never downloads one. */
export function findChromium(env: Env): string | null {
  return (
    [env.CHROME_PATH ?? "", ...NAMES]
      .filter(Boolean)
      .map((name) => findProgram(name, env))
      .find(Boolean) ?? null
  );
}

/** A snap, as Ubuntu's Chromium is, can open no hidden folder in the home directory. This is one that it can. */
export function snapFolder(browser: string, userHome: string): string | null {
  const snap = /\/snap\/bin\/([\w-]+)$/.exec(browser)?.[1];
  return snap ? join(userHome, "snap", snap, "common", "wayari") : null;
}

/** Keep a fresh profile from calling home. Chromium will not start as root with its sandbox on. */
export function quietFlags(): string[] {
  const flags = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return process.getuid?.() === 0 ? [...flags, "--no-sandbox"] : flags;
}

/** Each window would load two pages for its address bar, which take more of the processor than all else in a start. */
const UNSEEN_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"];

/** Chromium heeds only the last `--disable-features`, so ours must name Playwright's too. A test keeps them in step. */
const PLAYWRIGHTS_FEATURES = `
  AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
  HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints
  PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView TcpPortRandomizationWin ThirdPartyStoragePartitioning
  msEdgeUpdateLaunchServicesPreferredVersion msForceBrowserSignIn`
  .trim()
  .split(/\s+/);

/** For a Chromium that Playwright drives and nobody sees. */
export const headlessFlags = (): string[] => [
  ...quietFlags(),
  `--disable-features=${[...UNSEEN_FEATURES, ...PLAYWRIGHTS_FEATURES].join()}`,
];
