/** The names by which a gate's job is started and read. */

export const GATE_JOB_ARGUMENT = "--gate-job";

/** Where a gate can run, each a folder of its own. A throw-away run supersedes one in place. */
export const GATE_PLACES = ["throw-away", "in-place"] as const;

export const PROGRESS_FILE = "progress";

export const logName = (check: string): string => `${encodeURIComponent(check)}.log`;
