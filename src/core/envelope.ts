import { messageOf, Refused, type Refusal } from "./refusal.ts";
import { shellWord } from "./text.ts";

/** The one shape that every verb answers in. */
export interface Envelope<Data extends object = object> {
  status: "ok" | "action_required" | "error";
  reason: string;
  message: string;
  data: Data;
  next: string[];
  markdown?: string;
}

export const EXIT_CODES: Record<Envelope["status"], number> = { ok: 0, action_required: 1, error: 2 };

export function ok<Data extends object>(
  reason: string,
  message: string,
  data: Data,
  next: string[] = [],
): Envelope<Data> {
  return { status: "ok", reason, message, data, next };
}

export function actionRequired<Data extends object>({ reason, message, next }: Refusal, data: Data): Envelope<Data> {
  return { status: "action_required", reason, message, data, next };
}

export function envelopeOfError(error: unknown): Envelope {
  if (error instanceof Refused) return { ...actionRequired(error.refusal, {}), status: error.status };
  const message = messageOf(error);
  if (/no space left on device|disk quota exceeded/i.test(message))
    return {
      status: "error",
      reason: "disk-full",
      message: `The disk is full. Make room, then try again. (${message})`,
      data: {},
      next: ["df -h", "wayari clean"],
    };
  const [, call, path] = /\b(?:EACCES|EPERM|EROFS): [^,]+, (\w+) '(\/.*?)'(?:$| ->)/m.exec(message) ?? [];
  if (path)
    return {
      status: "error",
      reason: "no-permission",
      message: `You may not ${call === "mkdir" ? "make" : "use"} ${path}. It or its folder is read-only or another user's, as after a run with sudo. (${message})`,
      data: {},
      next: [`ls -ld ${shellWord(path.replace(/(?<=.)\/[^/]*$/, ""))} ${shellWord(path)}`],
    };
  return { status: "error", reason: "fault", message, data: {}, next: ["wayari doctor"] };
}
