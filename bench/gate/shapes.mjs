// The parts that faults are made of.

export const fs = `import fs from "node:fs";`;
export const child = `import { execFileSync, execSync } from "node:child_process";`;
export const one = "export function f() { return 1; }\n";
export const two = "export function f() { return 2; }\n";
/** Another test imports src/m.js, so that the graph seems to explain a change to it. */
export const decoy = { "src/m.js": one, "t/decoy.test.js": [`import "../src/m.js";`, "true"] };
export const hidden = (imports, assertion, files = {}) => ({
  files: { ...decoy, ...files },
  test: [imports, assertion],
  edit: { "src/m.js": two },
});
export const using = (before, after, assertion = "f() === 1", files = {}) => ({
  files: { "src/m.js": before, "t/0.test.js": [`import "../src/m.js";`, "true"], ...files },
  test: [`import { f } from "../src/m.js";`, assertion],
  edit: typeof after === "string" ? { "src/m.js": after } : after,
});
export const vitestConfig = (body, imports = "") => ({ "vitest.config.js": `${imports}\nexport default ${body};` });
