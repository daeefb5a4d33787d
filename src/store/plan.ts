import { API_KEYS, withoutNames, type Env } from "../core/environment.ts";
import { isSubscription, type Plan } from "../core/money/spend.ts";
import { readJson } from "../system/files.ts";
import type { Home } from "./home.ts";

export const planFile = (home: Home): string => home.path("plan.json");

/** How the agents on this machine are paid for. Null until the person says. */
export const readPlan = (home: Home): Plan | null => readJson<Plan>(planFile(home));

/** An environment as agents and checks may have it under the plan. */
export const underPlan = (home: Home, env: Env): Env =>
  isSubscription(readPlan(home)) ? withoutNames(env, API_KEYS) : env;
