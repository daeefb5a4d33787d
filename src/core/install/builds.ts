import { compareVersions } from "compare-versions";

/** What the build writes to dist/build.json. */
export interface Build {
  version: string;
  /** A hash of the code. */
  id: string;
  builtAt: number;
}

/** A build, and the place that it was run from. */
export interface Copy {
  /** Version 0.1.0 did not say. */
  build?: Build | undefined;
  entry?: string | undefined;
  runtime?: string | undefined;
}

/** Whether a command should put its own daemon in the place of the running one. Two copies never each say so. */
export function supersedes(mine: Copy, running: Copy): boolean {
  if (!mine.build || mine.build.id === running.build?.id) return false;
  // Files that were installed over the daemon's own are what the person wants, even for a step back.
  if (!running.build || mine.entry === running.entry) return true;
  return (compareVersions(mine.build.version, running.build.version) || mine.build.builtAt - running.build.builtAt) > 0;
}
