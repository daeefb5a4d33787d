/** A verb's input, as the command line sees it. */

import * as z from "zod/mini";
import type { Verb } from "../verbs/verb.ts";

export interface Field {
  key: string;
  /** The name as it is typed. */
  flag: string;
  kind: "boolean" | "number" | "list" | "text";
  required: boolean;
  description: string;
}

const KINDS: Record<string, Field["kind"]> = { boolean: "boolean", number: "number", array: "list" };

export function fieldsOf({ input }: Verb): Field[] {
  return Object.entries(input).map(([key, schema]) => {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    const inner = def.type === "optional" ? def.innerType : schema;
    const description = (z.globalRegistry.get(schema) ?? z.globalRegistry.get(inner))?.description ?? "";
    return {
      key,
      flag: key.replaceAll("_", "-"),
      kind: KINDS[inner._zod.def.type] ?? "text",
      required: def.type !== "optional",
      description,
    };
  });
}
