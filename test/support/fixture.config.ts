import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/support/make-fixture.ts"], globalSetup: "test/support/path.ts", testTimeout: 600_000 },
});
