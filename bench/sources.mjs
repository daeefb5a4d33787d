// Writes a TypeScript project of any size: modules that import their neighbours, and a test for every tenth.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function writeSources(repo, files) {
  const name = (number) => `m${Math.floor(number / 100)}/f${number}`;
  for (let number = 0; number < files; number += 1) {
    const imports = [1, 7, 130]
      .filter((back) => back <= number % 500)
      .map((back) => `import { f${number - back} } from "../${name(number - back)}";\n`);
    const body = Array.from(
      { length: 8 },
      (_, line) => `  const step${line}: number = input * ${line} + ${number};\n`,
    ).join("");
    const isTest = number % 10 === 9;
    write(
      join(repo, "src", `${name(number)}.ts`),
      `${imports.join("")}export function f${number}(input: number): number {\n${body}  return step7;\n}\n`,
    );
    if (isTest) write(join(repo, "src", `${name(number)}.test.ts`), `import "./f${number}";\n`);
  }
}
