export const PIPELINES = {
  small: ["build", "ship"],
  full: ["plan", "build", "harden", "ship"],
} as const;

export type Pipeline = keyof typeof PIPELINES;
export type Stage = (typeof PIPELINES)[Pipeline][number];

export function firstStage(pipeline: Pipeline): Stage {
  return PIPELINES[pipeline][0];
}

export function stageAfter(pipeline: Pipeline, stage: Stage): Stage {
  const stages: readonly Stage[] = PIPELINES[pipeline];
  return stages[stages.indexOf(stage) + 1] ?? "ship";
}

/** The stage whose gate a commit passes before it ships. */
export function lastGatedStage(pipeline: Pipeline): Stage {
  return PIPELINES[pipeline].at(-2) ?? firstStage(pipeline);
}

/** Hardening is the last look before a ship, so its gate skips nothing. */
export const takesNoShortcuts = (stage: Stage | undefined): boolean => stage === "harden";
