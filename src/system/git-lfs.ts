import type { Git } from "./git.ts";

/** Whether any of these commits hands files to Git LFS. */
export async function usesLargeFiles(git: Git, commits: readonly string[]): Promise<boolean> {
  const pattern = "^[^#]*filter=lfs";
  return (
    (await git.ask(["grep", "--quiet", "-G", "-e", pattern, ...commits, "--", ":(top,glob)**/.gitattributes"])) !== null
  );
}
