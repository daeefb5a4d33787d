/** Keeps polling within a tenth of GitHub's hourly allowance, however much happens to the pull requests. */

import type { Urgency } from "./forge.ts";
import type { Spend } from "./github-cli.ts";

/** GraphQL points and REST calls each have an allowance of 5,000. */
const TENTH = 500;
/** An hour, at the usual gap between polls. */
const POLLS_AN_HOUR = 30;

/** How much of what the pulses leave may be gone before such a look waits. The rest covers the last look's own cost. */
const SHARES: Record<Urgency, number> = { progress: 0.3, news: 0.8, ending: 0.9 };

interface Ledger {
  looks: (Spend & { at: number })[];
  turn: Promise<unknown>;
}

const ledgers = new Map<string, Ledger>();

export interface Ration {
  host: string;
  every: number;
  /** The points that each round of pulses costs. */
  pulsePoints: number;
  /** The running count of the gh that the look uses. */
  spent: Readonly<Spend>;
}

/** Looks take turns, so that each is let in knowing what all the others cost. */
export function rationed(ration: Ration, urgency: Urgency, look: () => Promise<void>): Promise<void> {
  const { host, every, pulsePoints, spent } = ration;
  const ledger: Ledger = ledgers.get(host) ?? { looks: [], turn: Promise.resolve() };
  ledgers.set(host, ledger);
  const mine = ledger.turn.then(async () => {
    ledger.looks = ledger.looks.filter(({ at }) => Date.now() - at < POLLS_AN_HOUR * every);
    const total = (kind: keyof Spend): number => ledger.looks.reduce((sum, one) => sum + one[kind], 0);
    const used = Math.max(total("points") / (TENTH - POLLS_AN_HOUR * pulsePoints), total("calls") / TENTH);
    if (used >= SHARES[urgency]) return;
    const before = { ...spent };
    try {
      await look();
    } finally {
      ledger.looks.push({ at: Date.now(), points: spent.points - before.points, calls: spent.calls - before.calls });
    }
  });
  ledger.turn = mine.catch(() => undefined);
  return mine;
}
