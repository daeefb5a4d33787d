import { tmpdir } from "node:os";
import { mayWriteIn } from "./permissions.ts";

/** `su` hands on another user's TMPDIR, and a daemon outlives the shell whose TMPDIR it has. */
export function tempFolder(): string {
  return mayWriteIn(tmpdir()) ? tmpdir() : "/tmp";
}
