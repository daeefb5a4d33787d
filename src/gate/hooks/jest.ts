/** A jest reporter that tells the gate as each test file ends. */

import { takeJob } from "./job.ts";

interface FileResult {
  testFilePath: string;
  numFailingTests: number;
  testExecError?: unknown;
  perfStats: { runtime: number };
}

export default class Reporter {
  private readonly job = takeJob();

  onTestFileResult(_test: unknown, { testFilePath, numFailingTests, testExecError, perfStats }: FileResult): void {
    this.job.report({ file: testFilePath, passed: numFailingTests === 0 && !testExecError, ms: perfStats.runtime });
  }
}
