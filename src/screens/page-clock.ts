/**
 * A clock for a page, which moves only when it is told to, and dice that always fall the same way.
 *
 * Playwright has a clock too, but only in its later versions, and it carries on from one page to the next.
 */

const PAGE_TIME = Date.UTC(2026, 0, 15, 12);
const FRAME_MS = 16;
/** Browsers also slow a chain of timers down to this, and without it one would never let the clock move. */
const SHORTEST_MS = 4;

/** Runs before the page's own scripts. */
export const INSTALL_CLOCK = `{
  let [seed, now, lastId] = [20260115, 0, 0];
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  performance.now = () => now;
  Date.now = () => ${PAGE_TIME} + now;
  Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (real, given, made) => Reflect.construct(real, given.length > 0 ? given : [real.now()], made),
    apply: (real) => String(new real(real.now())),
  });

  const timers = new Map();
  const add = (run, ms, repeats) => {
    const wait = Math.max(${SHORTEST_MS}, Math.floor(ms) || 0);
    timers.set(++lastId, { run, at: now + wait, every: repeats && wait });
    return lastId;
  };
  const withArguments = (run, given) => () => (typeof run === "function" ? run(...given) : (0, eval)(run));
  setTimeout = (run, ms, ...given) => add(withArguments(run, given), ms);
  setInterval = (run, ms, ...given) => add(withArguments(run, given), ms, true);
  requestAnimationFrame = (run) => add(() => run(now), ${FRAME_MS} - (now % ${FRAME_MS}));
  requestIdleCallback = (run) => add(() => run({ didTimeout: false, timeRemaining: () => 50 }), 0);
  clearTimeout = clearInterval = cancelAnimationFrame = cancelIdleCallback = (id) => void timers.delete(id);

  const { port1, port2 } = new MessageChannel();
  globalThis[Symbol.for("wayari.clock")] = async (ms) => {
    const end = now + ms;
    for (;;) {
      let next;
      for (const entry of timers) if (entry[1].at <= end && !(next && next[1].at <= entry[1].at)) next = entry;
      if (!next) break;
      const [id, timer] = next;
      now = timer.at;
      if (timer.every) timer.at += timer.every;
      else timers.delete(id);
      try { timer.run(); } catch {}
      // Lets what the timer began, such as a framework's render, go ahead of the next.
      await new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(null)));
    }
    now = end;
  };
}`;

export const runClock = (ms: number): string => `globalThis[Symbol.for("wayari.clock")](${ms})`;
