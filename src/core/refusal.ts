/** Why something did not happen: a code word for programs, a sentence for people, and the commands that move it on. */
export interface Refusal {
  reason: string;
  message: string;
  next: string[];
}

/** Carries a refusal up to whoever answers for it: a verb's envelope, or a channel's hold. */
export class Refused extends Error {
  constructor(
    readonly refusal: Refusal,
    readonly status: "action_required" | "error" = "action_required",
  ) {
    super(refusal.message);
  }
}

/** A failure that will pass at a known time, such as a rate limit. */
export class Postponed extends Error {
  constructor(
    message: string,
    readonly until: number,
  ) {
    super(message);
  }
}

/** The call was sound, and the world is not ready for it. */
export function refuse(reason: string, message: string, ...next: string[]): never {
  throw new Refused({ reason, message, next });
}

/** The call itself was wrong. */
export function wrongCall(reason: string, message: string, ...next: string[]): never {
  throw new Refused({ reason, message, next }, "error");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
