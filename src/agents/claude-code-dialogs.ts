/** The dialogs that can stand between Claude Code's launch and its first turn. */

import type { Dialog } from "./agent.ts";

const QUESTIONS = [
  "Choose the text style",
  "Detected a custom API key",
  "Trust this repository?",
  "Trust this folder?",
  "Settings Error",
  "Allow external CLAUDE.md file imports?",
];

export function readDialog(screen: string): Dialog | null {
  const question = QUESTIONS.find((text) => screen.includes(text));
  return question ? { question, key: null } : null;
}
