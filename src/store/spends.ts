import { spendOf, unitOf, type Plan, type Spend } from "../core/money/spend.ts";
import { digestAll } from "./digests.ts";
import type { Home } from "./home.ts";

/** As the journals have it, so without what open shifts have spent. */
export const spendHistory = (home: Home, plan: Plan | null): Spend[] =>
  digestAll(home, `spend-${unitOf(plan) ?? "tokens"}`, (channel) => spendOf(channel, plan));
