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
