/** The dialogs that can stand between Claude Code's launch and its first turn, and the key that is right for each. */

import type { Dialog } from "./agent.ts";

export interface Circumstances {
  worktree: string;
  /** Whether Claude Code would be signed out without the API key in its environment. */
  keyIsOnlySignIn(): Promise<boolean>;
}

interface KnownDialog {
  title: string;
  /** What the person is asked, when it comes to that. */
  question: string;
  /** The key for it, or null when the choice is the person's. */
  key(screen: string, circumstances: Circumstances): string | null | Promise<string | null>;
}

const CURSOR = /^\s*❯ /;

/** One step towards an option: a move while the cursor is elsewhere, and Enter only once it is seen there. */
function towards(option: RegExp, screen: string): string | null {
  const lines = screen.split("\n");
  const cursor = lines.findLastIndex((line) => CURSOR.test(line));
  const wanted = lines.findLastIndex((line) => option.test(line.replace(/^[\s❯✔]*(?:\d+\. )?/, "")));
  if (cursor < 0 || wanted < 0) return null;
  if (cursor === wanted) return "Enter";
  return cursor < wanted ? "Down" : "Up";
}

/** A long path is broken across lines. */
const unwrapped = (text: string): string => text.replace(/\s/g, "");

/** Naming a repository to Wayari is trusting it. The screen names the worktree under the repository that it belongs to. */
const trust = (title: string): KnownDialog => ({
  title,
  question: `Claude Code asks "${title}"`,
  key: (screen, { worktree }) =>
    unwrapped(screen).includes(unwrapped(worktree)) ? towards(/^Yes, I trust this/, screen) : null,
});

const DIALOGS: KnownDialog[] = [
  trust("Trust this repository?"),
  trust("Trust this folder?"),
  {
    title: "Allow external CLAUDE.md file imports?",
    question: "Claude Code asks whether CLAUDE.md may import files from outside the checkout",
    key: (screen) => towards(/^No, disable external imports/, screen),
  },
  {
    title: "Detected a custom API key",
    question: "Claude Code asks whether to use the API key in your environment, which is billed apart from a plan",
    key: async (screen, { keyIsOnlySignIn }) => ((await keyIsOnlySignIn()) ? towards(/^Yes$/, screen) : null),
  },
  {
    title: "Choose the text style",
    question: "Claude Code asks for a text style",
    // The tick marks the style in force, so choosing it changes nothing.
    key: (screen) => (/^\s*❯.*✔/m.test(screen) ? "Enter" : null),
  },
  {
    title: "Security notes:",
    question: "Claude Code shows its security notes",
    key: (screen) => (screen.includes("Press Enter to continue") && !screen.includes("❯") ? "Enter" : null),
  },
  { title: "Select login method", question: "Claude Code asks how to sign in", key: () => null },
  { title: "Settings Error", question: "Claude Code found an error in a settings file", key: () => null },
];

export async function readDialog(screen: string, circumstances: Circumstances): Promise<Dialog | null> {
  // An answered dialog can stay on the screen above the open one.
  const [open] = DIALOGS.map((dialog) => ({ dialog, at: screen.lastIndexOf(dialog.title) }))
    .filter(({ at }) => at >= 0)
    .toSorted((a, b) => b.at - a.at);
  if (!open) return null;
  return { question: open.dialog.question, key: await open.dialog.key(screen.slice(open.at), circumstances) };
}
