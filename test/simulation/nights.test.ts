import { expect, test } from "vitest";
import { catchPlanted, PLANTED, runNight } from "./night.ts";
import { RULES } from "./world.ts";

/** `npm run bench:nights` asks for 10,000. */
const NIGHTS = Number(process.env.NIGHTS ?? 300);

test(`${NIGHTS} rough nights keep promises 2, 3, 4 and 6`, async ({ annotate }) => {
  const tally = {};
  for (let seed = 1; seed <= NIGHTS; seed += 1) runNight(seed, RULES, tally);
  const met = ["crash", "hook lost", "hook repeated", "sleep", "clock set back", "forge fault", "vendor: limited"];
  const reached = ["warden: clock", "warden: cap", "warden: limited", "ended ready", "ended merged"];
  const shipped = ["review: blocking", "CI red", "follow-up", "follower merged", "merged under a grant"];
  const judged = ["critique: blocking", "critic beside the reviewer", "critic after the reviewer"];
  expect(Object.keys(tally)).toEqual(expect.arrayContaining([...met, ...reached, ...shipped, ...judged]));
  await annotate(
    Object.entries(tally)
      .map(([name, times]) => `${name}: ${times}`)
      .toSorted()
      .join("\n"),
  );
}, 1_800_000);

test.each(PLANTED)("promise $promise catches that $fault", (planted) => {
  expect(catchPlanted(planted, 3000)).not.toBeNull();
});
