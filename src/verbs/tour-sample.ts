/** The repository and the scripted agent that `tour` plays with. */

export const SAMPLE_GOAL = "show a real error when the password is wrong";

const signIn = (body: string): string =>
  `export function signIn(user, password) {\n${body}\n  return { name: user.name };\n}\n`;

const TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { signIn } from "./sign-in.js";

const user = { name: "sample", password: "open sesame" };

test("the right password signs in", () => assert.deepEqual(signIn(user, "open sesame"), { name: "sample" }));
`;

export function sampleFiles(node: string): Record<string, string> {
  const checks = {
    typecheck: `${node} --check sign-in.js`,
    build: `mkdir -p dist && cp sign-in.js dist/`,
    tests: `${node} --test --test-reporter=spec`,
  };
  return {
    ".gitignore": "dist/\n",
    "package.json": `${JSON.stringify({ name: "sample", private: true, type: "module" }, null, 2)}\n`,
    "wayari.json": `${JSON.stringify({ checks }, null, 2)}\n`,
    "sign-in.js": signIn("  if (password !== user.password) return undefined;"),
    "sign-in.test.js": TESTS,
  };
}

/** Its first try has the comparison backwards. It gets it right only when its task file shows the failure. */
export const SCRIPTED_AGENT = `set -e
echo "This is a scripted agent. No model is called."
if [ "$WAYARI_SEAT" = reviewer ]; then
  wayari finding sign-in.js:2 "The comparison stops at the first difference, so its timing tells a little of the password." --severity note
  exec wayari done
fi
wayari claim sign-in.js sign-in.test.js
if grep -q "What failed last time" "$WAYARI_TASK"; then
  cat > sign-in.js <<'FILE'
${signIn('  if (password !== user.password) throw new Error("That password is wrong.");')}FILE
  git commit --quiet --all -m "Refuse only a password that differs"
  wayari done --summary "Turned the comparison round, which the failing test showed."
else
  cat > sign-in.js <<'FILE'
${signIn('  if (password === user.password) throw new Error("That password is wrong.");')}FILE
  echo 'test("a wrong one says so", () => assert.throws(() => signIn(user, "guess"), /password is wrong/));' >> sign-in.test.js
  git commit --quiet --all -m "Throw on a wrong password"
  wayari done --summary "signIn throws on a wrong password, with a test."
fi
`;
