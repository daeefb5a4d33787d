import type { Workshop } from "../checkout/workshop.ts";
import type { Channel } from "../core/channel/channel.ts";
import { CONFIG_FILE, recordPath } from "../core/names.ts";
import { formattedJson, recordOf } from "../core/channel/record.ts";
import { commitFiles } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";

/** A commit on `parent` with the channel's record, and the accepted config while the trunk lacks it. `parent` if it has both. */
export async function commitRecord(
  git: Git,
  channel: Channel,
  { trunk, redactor }: Workshop,
  parent: string,
  message: string,
): Promise<string> {
  const edits: Record<string, string> = {
    [recordPath(channel.id)]: formattedJson(await redactor.maskAll(recordOf(channel)), trunk.indent),
  };
  if (trunk.carried) {
    const [own, original] = await Promise.all([git.fileAt(parent, CONFIG_FILE), git.fileAt(channel.base, CONFIG_FILE)]);
    const lastEditor =
      own === original
        ? null
        : await git.run(["log", "-1", "--format=%(trailers:key=Wayari-Record,valueonly)", parent, "--", CONFIG_FILE]);
    // A file that somebody edited on the branch is theirs.
    if (lastEditor === null || lastEditor.trim()) edits[CONFIG_FILE] = trunk.carried;
  }
  return commitFiles(git, parent, edits, `${message}\n\nWayari-Record: ${channel.id}`);
}
