/** Runs Wayari as one picture-taking job. */
export const LOOK_JOB_ARGUMENT = "--look-job";
