/** What the hosted forges' REST APIs have in common, so that what they do alike is written once. */

export interface Rest {
  rest<Answer>(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<Answer>;
  /** Every page of a list. */
  list<Item>(path: string): Promise<Item[]>;
}

/** A call that failed for a reason that may pass. What only the person can mend is a refusal instead. */
export class ForgeError extends Error {
  constructor(
    message: string,
    /** The HTTP status, when there was one. */
    readonly status: number | null,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ForgeError && statuses.includes(error.status ?? 0);

/** For `catch`: these statuses give null, and any other failure stands. */
export const nullOn =
  (...statuses: number[]) =>
  (error: unknown): null => {
    if (hasStatus(error, ...statuses)) return null;
    throw error;
  };
