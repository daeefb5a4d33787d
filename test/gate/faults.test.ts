// A slice of `npm run bench:mutations`: each kind of hidden dependency, and each runner.
import { expect, test } from "vitest";
import { FAULTS } from "../../bench/gate/faults.mjs";
import { tryFault } from "../../bench/gate/repositories.mjs";

test.each([
  ["node", "imports a renamed export, behind an edited comment"],
  ["node", "starts Node with an env file"],
  ["node", "is built from a doc that another links to"],
  ["vitest", "reads a comment in its source"],
  ["vitest", "has a config that reads a doc"],
  ["vitest", "has a config that lists a folder"],
  ["jest", "lists a folder"],
  ["jest", "goes through an alias"],
  ["node", "starts Node with no environment"],
  ["node", "meets a file that shadows a folder"],
  ["node", "imports the build's output"],
  ["node", "lists a folder that the build starts to write in"],
  ["node", "uses what a function did at load"],
  ["node", "uses a name that left a barrel as it left its file"],
  ["node", "takes a constant through a package that loads by name"],
  ["node", "imports what an earlier build made from a doc"],
  ["node", "imports a package that the build writes"],
  ["node", "loads a broken file that the changed test no longer loads"],
  ["node", "calls an inner function"],
  ["mocha", "needs a global that another file no longer sets"],
  ["vitest", "mocks a module that a new file behind a barrel needs more of"],
  ["vitest", "calls a function whose name its compiler keeps aside"],
  ["mocha", "shares a package's settings"],
  ["mocha", "has a posttest"],
  ["mocha", "shares a module's state"],
])("under %s, the gate is red on a test that %s", async (runner, name) => {
  expect(await tryFault(FAULTS[name], runner)).toEqual({ full: true, withProof: true, withoutProof: true });
});

test("a suite that leaves no record is still held to the trunk's variables", async () => {
  expect(await tryFault(FAULTS["reads a variable"], "mocha")).toMatchObject({ full: true, withProof: true });
});
