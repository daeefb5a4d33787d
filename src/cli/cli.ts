/** The command line: words in, one envelope out, as JSON or as text that cannot steer the terminal. */

import manifest from "../../package.json" with { type: "json" };
import { envelopeOfError, EXIT_CODES, ok, type Envelope } from "../core/envelope.ts";
import { printable } from "../core/text.ts";
import { channelIds } from "../store/channels.ts";
import { findVerb } from "../verbs/table.ts";
import type { CallerCall, Connect, Verb } from "../verbs/verb.ts";
import { overview, verbHelp } from "./help.ts";
import { readLine } from "./line.ts";

interface Answer {
  envelope: Envelope;
  verb?: Verb;
}

async function answer(words: string[], call: CallerCall): Promise<Answer> {
  const seat = call.sitter?.seat ?? null;
  const flags = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  if (words.length === 1 && ["--version", "-v", "version"].includes(words[0] ?? ""))
    return { envelope: ok("version", manifest.version, { version: manifest.version }) };
  const asksHelp = flags.includes("--help") || flags.includes("-h") || (words[0] === "help" && words.length <= 2);
  const topic = words.find((word) => word !== "help" && !word.startsWith("-"));
  if ((asksHelp && !topic) || (seat && words.length === 0)) return { envelope: overview(seat) };

  const line =
    asksHelp || seat ? { verb: topic ?? "", words: words.slice(1) } : readLine(words, () => channelIds(call.home));
  const { loadVerb } = await import("../verbs/admit.ts");
  const verb = await loadVerb(
    line.verb,
    asksHelp && !seat ? (findVerb(line.verb)?.callers.find((caller) => caller === "builder") ?? null) : seat,
  );
  if (asksHelp) return { envelope: await verbHelp(line.verb, verb) };
  const input = line.words.length > 0 ? (await import("./arguments.ts")).inputFrom(line.verb, verb, line.words) : {};
  const piped = verb.fromStandardInput;
  if (piped && verb.standardInputWith && verb.standardInputWith in input) input[piped] ??= "-";
  if (piped && input[piped] === "-")
    input[piped] = await (await import("./standard-input.ts")).readStandardInput(line.verb);
  return { envelope: await call.call(line.verb, input), verb };
}

function without(lines: string, line: string | null): string {
  return line === null ? lines : lines.replace(`\n${line}`, "");
}

function text({ envelope, verb }: Answer, onScreen: string | null): string {
  const hasData = Object.keys(envelope.data).length > 0;
  const body =
    verb?.render && hasData ? verb.render(envelope, { columns: process.stdout.columns || Infinity }) : envelope.message;
  const next = envelope.next.map((line, index) => `${index === 0 ? "\nNext:" : "     "} ${line}\n`).join("");
  return printable(`${without(body, onScreen)}\n${next}`);
}

export async function runCommandLine(argv: readonly string[], connect: Connect): Promise<number> {
  const json = argv.includes("--json");
  const { stdout } = process;
  let result: Answer;
  // What a verb says before it acts is in its answer too, for scripts. A terminal shows it once.
  let saidFirst: string | null = null;
  const progress: CallerCall["progress"] = (lines, kind) => {
    if (json && kind !== "warning") return;
    process.stderr.write(`${printable(without(lines, saidFirst))}\n`);
    saidFirst ??= lines;
  };
  try {
    const call = connect({
      progress,
      terminal: !json && stdout.isTTY && process.stdin.isTTY ? { input: process.stdin, output: stdout } : null,
    });
    result = await answer(
      argv.filter((word) => word !== "--json"),
      call,
    );
  } catch (error) {
    result = { envelope: envelopeOfError(error) };
  }
  const stream = json || result.envelope.status !== "error" ? stdout : process.stderr;
  const onScreen = stream.isTTY && process.stderr.isTTY ? saidFirst : null;
  // A reader such as `head` may close the pipe early, which is no fault.
  await new Promise((resolve) =>
    stream.on("error", resolve).write(json ? `${JSON.stringify(result.envelope)}\n` : text(result, onScreen), resolve),
  );
  return EXIT_CODES[result.envelope.status];
}
