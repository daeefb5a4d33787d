import { openingFields, startFields } from "./opening-fields.ts";
import { defineVerb, flag } from "./verb.ts";

const opensChannel = {
  whenStopped: "restarts",
  positionals: ["goal"],
  takesSentence: true,
  fromStandardInput: "goal",
} as const;

export const start = defineVerb({
  runsIn: "daemon",
  ...opensChannel,
  input: startFields,
  run: async (input, call) => (await import("./starting.ts")).startChannel(call, input),
});

export const doJob = defineVerb({
  runsIn: "daemon",
  ...opensChannel,
  input: { ...startFields, wait: flag("Stay until the pull request is ready, and print the review.") },
  run: async (input, call) => (await import("./starting.ts")).runJob(call, input),
});

export const take = defineVerb({
  runsIn: "daemon",
  ...opensChannel,
  input: openingFields,
  run: async (input, call) => (await import("./starting.ts")).takeChannel(call, input),
});
