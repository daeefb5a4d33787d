/** Made-up secrets, built at run time so that no token shape stands in the source. */

import { createHash } from "node:crypto";

export function noise(seed, length) {
  let text = "";
  for (let round = 0; text.length < length; round += 1)
    text += createHash("sha256").update(`${seed} ${round}`).digest("base64").replace(/\W/g, "");
  return text.slice(0, length);
}

export const githubToken = (seed = "github") => ["ghp", noise(seed, 36)].join("_");

export const keyLines = Array.from({ length: 12 }, (_, line) => noise(`key ${line}`, 64));
const keyEdge = (word) => `-----${word} RSA PRIVATE ${"KEY"}-----`;
export const privateKey = [keyEdge("BEGIN"), ...keyLines, keyEdge("END")].join("\n");
