import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { BIN, eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

/** Each loads the script with the line that docs/installing.md gives. */
const SHELLS = {
  bash: ["bash --norc --noprofile", 'eval "$(wayari completions bash)"'],
  zsh: ["zsh -f", 'autoload -U compinit && compinit -u -D; eval "$(wayari completions zsh)"'],
  fish: ["fish --no-config --private", "set fish_autosuggestion_enabled 0; wayari completions fish | source"],
};

testWith("tmux", ...Object.keys(SHELLS))("Tab completes verbs, flags, channels and paths in three shells", async () => {
  await using factory = await openFactory({ files: { "some-folder/file": "" } });
  const { id } = await factory.take("mend it: $(touch pwned) `id` 'now'\nplease");
  writeFiles(factory.root, { "bin/.keep": "" });
  symlinkSync(BIN, join(factory.root, "bin/wayari"));
  const env = { ...factory.env, PATH: `${factory.root}/bin:${factory.env.PATH}` };
  const socket = join(factory.root, "shells");
  const tmux = (...words) =>
    execa("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words], { cwd: factory.repo, env, extendEnv: false });
  await tmux("new-session", "-d");
  await using _server = { [Symbol.asyncDispose]: () => tmux("kill-server") };

  const lines = {
    "wayari revi": "wayari review",
    "wayari merge ": `wayari merge ${id}`,
    "wayari merge --on-l": "wayari merge --on-local-gate",
    'wayari start "two words" --after me': `wayari start "two words" --after ${id}`,
    "wayari grant merge --hours 2 m": `wayari grant merge --hours 2 ${id}`,
    "wayari start it --role debu": "wayari start it --role debugger",
    "wayari start it --after=me": `wayari start it --after=${id}`,
    "wayari start it --forge=": "wayari start it --forge=local",
    "wayari --json fee": "wayari --json feedback",
    "wayari completions z": "wayari completions zsh",
    "wayari lead op": "wayari lead opus",
    "wayari lead --agent cod": "wayari lead --agent codex",
    "wayari start it --model hai": "wayari start it --model haiku",
    "wayari plan max2": "wayari plan max20",
    "wayari gate some-f": "wayari gate some-folder",
  };
  const tryShell = async ([name, [shell, load]]) => {
    await tmux("new-session", "-d", "-s", name, "-x", "200", ...shell.split(" "));
    const screen = async () => (await tmux("capture-pane", "-p", "-t", `=${name}:`)).stdout;
    const type = async (text, key, wanted) => {
      await tmux("send-keys", "-t", `=${name}:`, "-l", text);
      await tmux("send-keys", "-t", `=${name}:`, key);
      await eventually(
        async () => (await screen()).includes(wanted),
        async () => `${wanted} in ${name}:\n${await screen()}`,
      );
    };
    await type(`${load}; echo lo""aded`, "Enter", "loaded");
    for (const [typed, completed] of Object.entries(lines)) {
      await type(typed, "Tab", completed);
      await tmux("send-keys", "-t", `=${name}:`, "C-u");
    }
  };
  await Promise.all(Object.entries(SHELLS).map(tryShell));
});
