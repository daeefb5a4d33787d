/** Looks for a parser whose time grows faster than its text, by giving each a long run of every fragment. */

import { expect, test } from "vitest";
import { ifPossible } from "../src/system/files.ts";
import { FRAGMENTS, PARSERS } from "../test/properties/parsers.ts";

const CHARACTERS = 8000;
/** Four times the text takes sixteen times as long where the growth is quadratic. */
const MOST_GROWTH = 10;
const NEGLIGIBLE_MS = 40;

function cpuMs(parse, text) {
  const before = process.cpuUsage();
  ifPossible(() => parse(text));
  return process.cpuUsage(before).user / 1000;
}

test.each(Object.entries(PARSERS))("%s", (_name, parse) => {
  const steep = FRAGMENTS.flatMap((fragment) => {
    const times = () =>
      [1, 4].map((scale) => cpuMs(parse, `a ${fragment.repeat((scale * CHARACTERS) / fragment.length)}!`));
    const isSteep = ([short, long]) => long > NEGLIGIBLE_MS && long > MOST_GROWTH * short;
    const first = times();
    return isSteep(first) && isSteep(times()) ? `${JSON.stringify(fragment)}: ${first[1].toFixed(0)} ms` : [];
  });
  expect(steep.join(", ")).toBe("");
});
