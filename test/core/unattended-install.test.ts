import { expect, test } from "vitest";
import { isUnattendedInstall } from "../../src/system/programs.ts";

test.each([
  ["brew install tmux", true],
  ["npm install --global @anthropic-ai/claude-code", true],
  ["npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code", true],
  ["sudo apt-get install -y tmux", false],
  ["gh auth login --hostname github.com", false],
  ["brew install gh && gh auth login", false],
])("%s may run unattended: %s", (line, expected) => expect(isUnattendedInstall(line)).toBe(expected));
