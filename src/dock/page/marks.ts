/** Characters that draw nothing could make a request or a line of code read as something else, so they are spelled out. */

const spelled = (mark: string): string => `<U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;

/** For all text: the marks that reorder what follows them. */
export const inOrder = (text: string): string => text.replace(/[\u202A-\u202E\u2066-\u2069]/g, spelled);

/** For a line of code: all of them but a tab, and the carriage return of a Windows line ending. */
export const visible = (line: string): string => line.replace(/(?!\t|\r$)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, spelled);
