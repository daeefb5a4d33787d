/** Changes that git's own diff leaves out, each beside an edit to the docs that would let every check off. */

import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";

const BROKEN = { "vendor/n.mjs": "(" };

const CHANGES = {
  "an uncommitted edit in a submodule": (sandbox) => sandbox.write(BROKEN),
  "a new commit of a submodule that .gitmodules ignores": (sandbox) => {
    sandbox.write(BROKEN);
    sandbox.git("-C", "vendor", "commit", "-am", "Break it");
    sandbox.git("add", "--force", "vendor");
    sandbox.commit();
  },
  "an edit that a replaced tree passes off as the trunk's": (sandbox) => {
    sandbox.commit({ "README.md": "Hello", "src/aside.js": "(" });
    sandbox.git("replace", "main^{tree}", "HEAD^{tree}");
    sandbox.write({ "README.md": "Hello again" });
  },
  "an edit to a file that is assumed unchanged": (sandbox) => {
    sandbox.git("update-index", "--assume-unchanged", "src/aside.js");
    sandbox.write({ "src/aside.js": "(" });
  },
};

test.each(Object.keys(CHANGES))("the gate sees %s", async (name) => {
  const sandbox = new Sandbox("node");
  onTestFinished(() => sandbox.remove());
  sandbox.generate({ checks: { typecheck: "node --check vendor/n.mjs && node --check src/aside.js" } });
  sandbox.write({ "vendor/n.mjs": "export const n = 1;" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Begin"]]) sandbox.git("-C", "vendor", ...args);
  sandbox.commit({ ".gitmodules": '[submodule "vendor"]\npath = vendor\nurl = ./vendor\nignore = all\n' });
  sandbox.git("checkout", "-b", "change");
  sandbox.write({ "README.md": "Hello again" });
  expect((await sandbox.gate()).typecheck.verdict).toBe("unchanged");
  CHANGES[name](sandbox);
  expect((await sandbox.gate()).typecheck.verdict).toBe("fail");
});
