import { join } from "node:path";
import { execa } from "execa";
import { BIN, eventually } from "./factory.ts";

/** A person's terminal of 80 by 24, in a tmux server of its own, running one Wayari command. */
export async function openTerminal(factory, args) {
  const socket = join(factory.root, `terminal-${args[0]}`);
  const tmux = (...words) =>
    execa("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words], {
      cwd: factory.repo,
      env: factory.env,
      extendEnv: false,
    });
  const line = ["sh", "-c", '"$@"; echo "exit $?"; read -r _', "sh", process.execPath, BIN, ...args];
  await tmux("new-session", "-d", "-x", "80", "-y", "24", ...line);
  const screen = async () => (await tmux("capture-pane", "-p")).stdout;
  return {
    press: (...keys) => tmux("send-keys", ...keys),
    async paste(text) {
      await tmux("set-buffer", "--", text, ";", "paste-buffer", "-p");
    },
    /** The screen, once it matches. */
    shows: (pattern) =>
      eventually(
        async () => [await screen()].find((text) => pattern.test(text)),
        async () => `${pattern} in\n${await screen()}`,
      ),
    async [Symbol.asyncDispose]() {
      await tmux("kill-server");
    },
  };
}

/** Forty lines and 6 KB that a shell, tmux or a prompt could each misread. */
export const ODD_MESSAGE = Array.from(
  { length: 40 },
  (_, line) =>
    `-${line} "double" 'single' \`id\` $HOME $(id) #{pane_id} \\n /clear !ls 日本語 ${"x".repeat(70)} @answer;`,
).join("\n");
