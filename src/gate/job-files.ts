/** The names by which a gate's job is started and read. */

export const GATE_JOB_ARGUMENT = "--gate-job";

export const PROGRESS_FILE = "progress";

export const logName = (check: string): string => `${encodeURIComponent(check)}.log`;
