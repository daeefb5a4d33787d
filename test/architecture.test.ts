import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";

/** A folder may import from itself and from earlier rows. */
const LAYERS = [
  ["core"],
  ["system"],
  ["store"],
  ["checkout"],
  ["agents"],
  ["forge"],
  ["gate"],
  ["knowledge"],
  ["screens"],
  ["shift"],
  ["review"],
  ["ship"],
  ["dispatch"],
  ["install"],
  ["verbs"],
  ["daemon"],
  ["cli", "mcp", "dock", "shim"],
  ["main.ts", "launcher.ts"],
];

const SOURCE = join(import.meta.dirname, "../src");
const files = readdirSync(SOURCE, { recursive: true }).filter((path) => /\.tsx?$/.test(path));
const textOf = (file) => readFileSync(join(SOURCE, file), "utf8");
const importsOf = (file) =>
  [...textOf(file).matchAll(/(?:\bfrom |\bimport\(|^import )"([^"]+)"/gm)].map(([, specifier]) => specifier);
const folderOf = (path) => path.split("/")[0];
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));

test("every source folder has a place in the order", () => {
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((file) => layerOf(file) === -1)).toEqual([]);
});

test("imports point one way", () => {
  const backwards = files.flatMap((file) =>
    importsOf(file)
      .filter((specifier) => /^\..*\.tsx?$/.test(specifier))
      .map((specifier) => join(dirname(file), specifier))
      .filter((target) => folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(backwards).toEqual([]);
});

test("core does no I/O, and reads no clock, environment or dice", () => {
  const impure = files
    .filter((file) => folderOf(file) === "core")
    .filter(
      (file) =>
        importsOf(file).some((specifier) => /^node:(?!path$)|^execa$/.test(specifier)) ||
        /Date\.now|new Date\(\)|performance\.now|\bprocess\.\w|Math\.random|setTimeout/.test(textOf(file)),
    );
  expect(impure).toEqual([]);
});

test("no file has a name that says nothing", () => {
  expect(files.filter((file) => /^(?:utils?|common|helpers?|manager)\./.test(basename(file)))).toEqual([]);
});
