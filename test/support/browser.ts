import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect } from "vitest";
import { headlessFlags } from "../../src/system/chromium.ts";
import { programPath } from "./path.ts";

/** A Chromium with one page, 390 wide. `faults` collects what that page throws. */
export async function openBrowser(factory) {
  const browser = await chromium.launch({
    executablePath: programPath("chromium"),
    args: headlessFlags(),
    env: { ...factory.env, HOME: join(factory.root, "browser") },
  });
  const page = await browser.newPage({ viewport: { width: 390, height: 700 } });
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  return { page, faults, [Symbol.asyncDispose]: () => browser.close() };
}

const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/** In both themes. Nothing may overflow the window's width either. */
export async function expectAccessible(page) {
  if (await page.evaluate("!globalThis.axe")) await page.evaluate(axe.source);
  // The themes differ in their colours alone.
  for (const [colorScheme, options] of Object.entries({ light: {}, dark: { runOnly: COLOUR_RULES } })) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(
      async (given) => (await globalThis.axe.run({ ...given, resultTypes: ["violations"] })).violations,
      options,
    );
    expect(violations.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`)).toEqual([]);
  }
  expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth")).toBe(0);
}
