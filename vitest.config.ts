import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const isMutations = ({ moduleId }) => moduleId.endsWith("/gate/faults.test.ts");

/** vitest starts the largest files first, which would leave this short, slow one to run alone at the end. */
class MutationsFirst extends BaseSequencer {
  async sort(files) {
    // oxlint-disable-next-line unicorn/no-array-sort -- the sequencer's method, not an array's
    return (await super.sort(files)).toSorted((a, b) => isMutations(b) - isMutations(a));
  }
}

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
    sequence: { sequencer: MutationsFirst },
  },
});
