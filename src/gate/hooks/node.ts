/** Preloaded into `node --test`, which gives each test file a process and has no way to list them. */

import { isMainThread } from "node:worker_threads";
import { atVeryEnd, JOB_VARIABLE, takeJob } from "./job.ts";

if (isMainThread && process.env.NODE_TEST_CONTEXT && process.env[JOB_VARIABLE]) {
  const job = takeJob();
  const [, file = ""] = process.argv;
  const { uptime } = process;
  atVeryEnd(() => job.report({ file, passed: !process.exitCode, ms: Math.round(uptime() * 1000) }));
  if (!job.files) process.exit(0);
}
