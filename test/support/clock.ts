/** Lets hours pass for every Wayari process of a factory, so that a flow can keep the timers that people have. */

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ms from "ms";

/** Deadlines follow the clock. A time limit on a running program holds the process open, and keeps to real time. */
const PRELOAD = `
const [realNow, realTimeout, deadlines] = [Date.now, setTimeout, new Set()];
Date.now = () => realNow() + Number(require("node:fs").readFileSync(__dirname + "/clock-ahead", "utf8"));
globalThis.setTimeout = (action, wait, ...rest) => {
  const timer = realTimeout(action, wait, ...rest);
  if (wait > 1000) deadlines.add({ timer, due: Date.now() + wait, fire: () => action(...rest) });
  return timer;
};
setInterval(() => {
  const now = Date.now();
  for (const deadline of [...deadlines]) {
    const { timer, due, fire } = deadline;
    if (timer._destroyed) deadlines.delete(deadline);
    else if (now >= due && !timer.hasRef()) clearTimeout(timer), fire();
  }
}, 50).unref();
`;

/** Call it before the factory's daemon starts. */
export function movableClock(factory) {
  const file = join(factory.root, "clock-ahead");
  let ahead = 0;
  const clock = {
    now: () => Date.now() + ahead,
    advance(duration) {
      writeFileSync(`${file}.new`, String((ahead += ms(duration))));
      renameSync(`${file}.new`, file);
    },
  };
  clock.advance("0s");
  writeFileSync(join(factory.root, "clock.cjs"), PRELOAD);
  factory.env.NODE_OPTIONS = `--require=${JSON.stringify(join(factory.root, "clock.cjs"))}`;
  // Otherwise each leap would count as the machine's sleep.
  factory.setTimers({ sleep: "20d" });
  return clock;
}
