/** Reads a rendered page: its text, and where it breaks the Never rules that a program can check. */

import type { Page } from "playwright-core";
import type { Picture } from "../core/screens.ts";
import { headline } from "../core/text.ts";
import { loadedFrames } from "./stillness.ts";

const MOST_DASHES = 10;

/** Runs in a frame. `innerText` leaves out what fields, shadow roots and a style's `content` show. */
const TEXT = `(function textOf(root) {
  const inner = [...root.querySelectorAll("*")].flatMap((element) => [
    element.shadowRoot && textOf(element.shadowRoot),
    element.matches("input:not([type=hidden], [type=password]), textarea") && (element.value || element.placeholder),
    ...["::before", "::after"].map((part) => element.checkVisibility() && /^"(.*)"$/.exec(getComputedStyle(element, part).content)?.[1]),
  ]);
  return [...[...root.children].map((child) => child.checkVisibility() && child.innerText), ...inner].filter(Boolean).join("\\n");
})(document)`;

/** Runs in the page. A line of a headline is a run of its text boxes that overlap in height. */
const TALL_HEADLINES = `[...document.querySelectorAll("h1")].filter((headline) => {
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
}).map(({ innerText }) => innerText)`;

export async function readPage(page: Page): Promise<Pick<Picture, "breaks"> & { text: string; drawnWidth: number }> {
  const [drawnWidth, tall, own, ...framed] = await Promise.all([
    page.evaluate<number>("(document.scrollingElement ?? document.documentElement).scrollWidth"),
    page.evaluate<string[]>(TALL_HEADLINES),
    page.evaluate<string>(TEXT),
    ...loadedFrames(page).flatMap((frame) => (frame.parentFrame() ? frame.evaluate<string>(TEXT).catch(() => "") : [])),
  ]);
  const dashed = own.split("\n").filter((line) => line.includes("\u2014"));
  const breaks = [
    ...dashed.slice(0, MOST_DASHES).map((text) => ({ rule: "no-em-dash", text: headline(text, 160) })),
    ...tall.map((text) => ({ rule: "headline-two-lines", text: headline(text, 160) })),
  ];
  return { breaks, drawnWidth, text: [own, ...framed].join("\n") };
}
