import type { JSX } from "preact";
import type { Finding } from "../../core/ship/review.ts";
import { proofSentence } from "../../core/ship/proofs.ts";
import { withoutMeasurements } from "../../core/ship/sanitizer.ts";

/** `withPlace` is for a finding that does not stand beside its line. */
export function FindingNote({ finding, withPlace }: { finding: Finding; withPlace?: true }): JSX.Element {
  const { severity, path, line, by, cites, proof } = finding;
  const text = withoutMeasurements(finding.text);
  return (
    <div class={`finding ${severity}`}>
      <p class="about">
        <b>{severity}</b>
        {withPlace && <code>{`${path}:${line}`}</code>}
        <span>
          {by ? "The Critic" : "The reviewer"}
          {cites && `, citing ${cites}`}
        </span>
      </p>
      <p>{proof ? `${text}\n${proofSentence(proof.result)}` : text}</p>
    </div>
  );
}
