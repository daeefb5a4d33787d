import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["**/node_modules/**"],
    globalSetup: "test/support/path.ts",
    // These only bound a hang: tests wait on conditions, and most take a few seconds.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Flows spend much of their time waiting on other programs.
    maxWorkers: 3,
  },
});
