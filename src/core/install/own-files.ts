/** What Wayari writes in its data directory. The directory may be a person's own folder, so each name is matched whole. */

const FILES =
  /^(?:(?:daemon|format|launches|lead|licence|link|plan|roles|service|settings|warden)\.json(?:\.\d+)?|(?:daemon|warden|settle|start|launch|gate-slot-\d+)\.lock|(?:daemon|tmux)\.sock|daemon\.log|warden\.nudge|journal\.jsonl|taste\.md|stopped)$/;

/** Each folder at the top, with what Wayari makes directly inside it. */
export const OWN_FOLDERS: Record<string, RegExp> = {
  cache: /^(?:bytecode|(?:un)?settled-.+\.json(?:\.\d+)?)$/,
  channels: /^[a-z0-9-]+-[0-9a-f]{6}$/,
  dock: /^(?:address\.json(?:\.\d+)?|browser|lock|open\.html|tickets)$/,
  "gate-queue": /^(?:last-)?\d+-\d+$/,
  repositories: /^[0-9a-f]{20}$/,
  settled: /^[a-z0-9-]+-[0-9a-f]{6}(?:@\d+)?$/,
  slots: /^\d+$/,
};

export const isOwnFile = (name: string): boolean => FILES.test(name);
