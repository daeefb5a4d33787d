import { tmpdir } from "node:os";
import { columns } from "../core/columns.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { blocks, codeSpan, table } from "../core/markdown.ts";
import { headline, lastLines, listed, unique } from "../core/text.ts";
import { defaultSettings } from "../store/settings.ts";
import { isUnattendedInstall } from "../system/programs.ts";
import { runShell } from "../system/shell.ts";
import { askEverything, type Answer } from "./doctor-questions.ts";
import { defineVerb, flag, repoField, type CallerCall } from "./verb.ts";

interface Install {
  command: string;
  passed: boolean;
  output: string;
}

const missesIn = (answers: readonly Answer[]): Answer[] => answers.filter(({ verdict }) => verdict === "miss");

function installsFor(answers: readonly Answer[]): string[] {
  return unique(missesIn(answers).flatMap(({ fix }) => fix.slice(0, 1))).filter(isUnattendedInstall);
}

async function install(command: string, { env, signal, progress }: CallerCall): Promise<Install> {
  progress(`Running ${command}`);
  // A new Debian machine has no package lists yet.
  const line = command.startsWith("apt-get ") ? `${command} || { apt-get update && ${command}; }` : command;
  const { passed, output } = await runShell(line, {
    cwd: tmpdir(),
    env: { ...env, DEBIAN_FRONTEND: "noninteractive", NONINTERACTIVE: "1" },
    limit: defaultSettings().timers.setup,
    signal,
  });
  return { command, passed, output: passed ? "" : lastLines(output, 6) };
}

export const doctor = defineVerb({
  runsIn: "caller",
  input: {
    fix: flag("Run the installs that need no sudo and no sign-in, then ask again."),
    sandbox: flag("Also run the repository's tests inside the agent's sandbox."),
    repo: repoField,
  },
  async run({ fix = false, sandbox, repo }, call) {
    let questions = await askEverything(call, repo, sandbox);
    const installs: Install[] = [];
    // One install can uncover the need for another, as git does for gh. None is tried twice.
    const untried = (): string[] =>
      installsFor(questions).filter((line) => !installs.some(({ command }) => command === line));
    for (let due = fix ? untried() : []; due.length > 0; due = untried()) {
      for (const command of due) installs.push(await install(command, call));
      questions = await askEverything(call, repo, sandbox);
    }

    const misses = missesIn(questions);
    const ran = installs.map(({ command, passed, output }) =>
      passed ? `Ran ${command}.` : `${command} failed: ${headline(output, 400)}`,
    );
    const summary =
      misses.length > 0 ? `Not ready: see ${listed(misses.map(({ name }) => name))}.` : "Everything is ready.";
    const message = [...ran, summary].join("\n");
    const rows = questions.map((answer) => [
      answer.name,
      answer.verdict,
      codeSpan(answer.message),
      answer.fix.map(codeSpan).join(", "),
    ]);
    const markdown = blocks(
      "# Doctor",
      table(["Question", "Answer", "Detail", "Fix"], rows),
      ...ran.map(codeSpan),
      summary,
    );
    const data = { questions, installs };
    if (misses.length === 0) return { ...ok("healthy", message, data), markdown };
    const next = unique([
      ...(!fix && untried().length > 0 ? ["wayari doctor --fix"] : []),
      ...misses.flatMap((miss) => miss.fix.slice(0, 1)),
    ]);
    return { ...actionRequired({ reason: "not-ready", message, next }, data), markdown };
  },
  render({ message, data }) {
    const rows = data.questions.flatMap(({ name, verdict, message: detail, fix }) => [
      [name, verdict === "miss" ? "MISS" : verdict, headline(detail, 600)],
      ...fix.map((line) => ["", "", `fix: ${line}`]),
    ]);
    return blocks(columns(rows), message);
  },
});
