import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["bench/*.bench.ts", "test/simulation/*.test.ts"],
    env: { NIGHTS: process.env.NIGHTS ?? "10000" },
    globalSetup: "test/support/path.ts",
    reporters: ["verbose"],
    testTimeout: 1_800_000,
  },
});
