export const PIPELINES = {
  small: ["build", "ship"],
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

/** The stage that a channel returns to when shipped work has to change. */
export function lastGatedStage(pipeline: Pipeline): Stage {
  return PIPELINES[pipeline].at(-2) ?? firstStage(pipeline);
}
