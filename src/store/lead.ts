import { readJson } from "../system/files.ts";
import { writeJson } from "../system/write.ts";
import type { Home } from "./home.ts";

/** Yari's agent and model. There is no default, because one would set the price of every shift. */
export interface Lead {
  agent: string;
  model: string;
  /** For first attempts, in place of the vendor's cheapest. */
  builder?: string;
}

export const readLead = (home: Home): Lead | null => readJson<Lead>(home.path("lead.json"));

export const writeLead = (home: Home, lead: Lead): void => writeJson(home.create().path("lead.json"), lead);
