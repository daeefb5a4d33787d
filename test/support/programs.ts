import { test } from "vitest";
import { programPath } from "./path.ts";

/** `test`, for tests that need these programs. One that is missing skips the test by name, and fails it under CI. */
export function testWith(...programs) {
  const missing = programs.filter((name) => !programPath(name));
  if (missing.length === 0) return test;
  const why = `needs ${missing.join(" and ")}`;
  return (name) => {
    if (!process.env.CI) return test.skip(`${name} (${why})`);
    return test(name, () => Promise.reject(new Error(`This test ${why}.`)));
  };
}
