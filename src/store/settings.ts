/** The person's settings.json. Wayari reads it and never writes it. */

import ms from "ms";
import * as z from "zod/mini";
import { intactText } from "../core/intact-text.ts";
import { parseJsonFile } from "../core/json-file.ts";
import { DEFAULT_TIMERS, type Timers } from "../core/timers.ts";
import { validate } from "../core/validate.ts";
import type { Home } from "./home.ts";
import { readWritten } from "./written.ts";

/** The longest wait that a Node timer can hold. */
const LONGEST_MS = 2 ** 31 - 1;

function milliseconds(text: string): number {
  // A bare number would be read as milliseconds, which nobody means.
  return /\d\s*[a-z]+$/i.test(text.trim()) ? ms(text.trim() as ms.StringValue) : Number.NaN;
}

const MOST_SHIFTS = 8;

const DURATION_HINT = 'must be a duration with a unit, such as "90s" or "8m", under 24 days';
const duration = z
  .string(DURATION_HINT)
  .check(z.refine((text) => milliseconds(text) > 0 && milliseconds(text) <= LONGEST_MS, DURATION_HINT));
const program = z.strictObject({ command: z.array(intactText).check(z.minLength(1)) });

export const settingsSchema = z.partial(
  z.strictObject({
    $schema: z.string(),
    timers: z.strictObject(Object.fromEntries(Object.keys(DEFAULT_TIMERS).map((name) => [name, z.optional(duration)]))),
    agents: z.record(z.string(), program),
    notify: program,
    shifts: z.int("must be a whole number of shifts, 1 or more").check(z.gte(1, "must be 1 or more")),
  }),
);

export interface Settings extends Omit<z.output<typeof settingsSchema>, "timers"> {
  timers: Timers;
  /** How many may be live on this machine at once. */
  shifts: number;
}

function withTimers({ timers, ...rest }: z.output<typeof settingsSchema>): Settings {
  const durations = Object.entries(DEFAULT_TIMERS).map(([name, fallback]) => [
    name,
    milliseconds(timers?.[name] ?? fallback),
  ]);
  return { shifts: MOST_SHIFTS, ...rest, timers: Object.fromEntries(durations) as Timers };
}

export const defaultSettings = (): Settings => withTimers({});

export function readSettings(home: Home): Settings {
  const path = home.path("settings.json");
  const value = parseJsonFile(readWritten(path) ?? "", path, "bad-settings", "wayari doctor");
  return withTimers(validate(settingsSchema, value, path, "bad-settings", "wayari doctor"));
}
