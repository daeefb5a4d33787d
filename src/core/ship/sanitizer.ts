/**
 * Drops a model's sentences about what its own work cost, how long it took, or how many attempts it needed.
 *
 * A sentence about the code stays, such as "the retry gives up after 3 attempts".
 */

const NUMBER = String.raw`(?:\d[\d,.]{0,20}k?|an?|one|two|three|four|five|six|seven|eight|nine|ten|a few|a couple of|several|many|half an)`;
const MEASURE = String.raw`(?:[$€£] ?\d|${NUMBER}[ -]?(?:dollars?|cents?|usd|(?:input |output )?tokens|ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|attempts?|tries|try|retries|rounds?|iterations?|shifts?|% of (?:\w+ ){0,2}quota)\b)`;
const WORK = "(?:run|shift|task|work|change|fix|review|session|job)";
const FINISHED = "(?:done|finished|completed|fixed|solved|implemented|passed|succeeded|green|got it \\w+)";
const HEDGE = "(?:(?:me|us|about|around|roughly|only|just|under|over|nearly|approximately|less than|a total of) |~)*";

const CLAIMS = [
  String.raw`(?:^|\b(?:i|we|(?:this|the|my|our)(?: whole)? ${WORK}) |^(?:it|this|that) )(?:\w+ )?(?:took|spent|cost|used|needed|burned|required|worked for) ${HEDGE}${MEASURE}`,
  String.raw`\b${FINISHED}(?: \w+)? (?:in|after|within|for) ${HEDGE}${MEASURE}`,
  String.raw`\b${FINISHED}(?: \w+)? (?:on|at) (?:the|my|our) \w+ (?:try|attempt)\b`,
  String.raw`\b(?:i|we) (?:made|tried) ${HEDGE}${NUMBER} (?:attempts|tries|times)\b`,
  String.raw`\b(?:my|our) \w+ (?:try|attempt)\b|\battempt \d+ of \d+|^after ${MEASURE},? (?:i|we)\b`,
  String.raw`^(?:total |estimated )?(?:cost|spend|time(?: spent| taken)?|duration|elapsed|attempts|tokens(?: used)?)(?::| was| is) ${HEDGE}[$€£]?\d`,
].map((pattern) => new RegExp(pattern));

/** Every claim has one of these. Few sentences do, and compiling the claims takes half as long as Node takes to start. */
const CUE = new RegExp(`${MEASURE}|attempt|try|cost|spend|time|duration|elapsed|tokens`);

export function withoutMeasurements(text: string): string {
  return text
    .split(/(?<=[.!?] |\n)/)
    .filter((sentence) => {
      const plain = sentence
        .replace(/[*_]/g, "")
        .replace(/^[\s>-]+/, "")
        .toLowerCase();
      return !CUE.test(plain) || !CLAIMS.some((claim) => claim.test(plain));
    })
    .join("")
    .trim();
}
