import { wrongCall } from "../core/refusal.ts";

/** Room for the longest text that a verb takes, in any script. */
const MOST_BYTES = 400_000;

export async function readStandardInput(verb: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_BYTES)
      wrongCall("usage", "Standard input must be at most 100,000 characters.", `wayari ${verb} --help`);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  if (/[\0\uFFFD]/.test(text))
    wrongCall("usage", "Standard input must be text, saved as UTF-8.", `wayari ${verb} --help`);
  return text.replace(/\r\n?/g, "\n").trimEnd();
}
