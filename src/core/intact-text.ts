import * as z from "zod/mini";

/** Text that a program is given. No program can take a NUL, and U+FFFD stands for a letter that another encoding lost. */
export const intactText = z
  .string()
  .check(z.refine((text) => !/[\0\uFFFD]/.test(text), "holds a NUL or a damaged letter; save the file as UTF-8"));
