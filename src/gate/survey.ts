/** Gathers what `init` proposes from, in a checkout of the trunk. The person's own checkout is only read. */

import { statSync } from "node:fs";
import { join } from "node:path";
import { filesToCopy, valuesIn } from "../checkout/copied-files.ts";
import { installLines, packageManagerOf } from "../checkout/install.ts";
import type { Declarations } from "../core/config.ts";
import { projectFolders, SURVEYED, type Survey } from "../core/init/proposal-survey.ts";
import { isEnvFile } from "../core/init/proposal.ts";
import { declarationsIn, parseManifest } from "../store/declarations.ts";
import { readText } from "../system/files.ts";
import type { Git } from "../system/git.ts";
import { attempt } from "../system/process.ts";

const LARGEST_READ = 1_000_000;
const PYTEST_STYLE = "^(import pytest|from pytest|(async )?def test_|class Test[A-Za-z0-9_]*:)";

function textsOf(dir: string, paths: readonly string[]): [string, string][] {
  return paths.flatMap((path) => {
    const stat = statSync(join(dir, path), { throwIfNoEntry: false });
    return stat?.isFile() && stat.size <= LARGEST_READ ? [[path, readText(join(dir, path)) ?? ""]] : [];
  });
}

async function ignoredAmong(checkout: Git, paths: readonly string[]): Promise<string[]> {
  const { stdout } = await checkout.attempt(["check-ignore", "-z", "--stdin"], { input: paths.join("\0") });
  return stdout.split("\0").filter(Boolean);
}

/** Only those that the trunk ignores too, as an agent could commit any other. */
async function ignoredEnvFiles(checkout: Git, own: Git): Promise<string[]> {
  const ignored = await own.ask(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  return ignoredAmong(checkout, (ignored ?? "").split("\0").filter(isEnvFile));
}

export async function surveyOf(checkout: Git, own: Git, declared: Declarations): Promise<Survey> {
  const { dir, env } = checkout;
  const [paths, packageManager, installs, target, pytestStyle, copies] = await Promise.all([
    checkout.entries(["ls-files", "-z"]),
    packageManagerOf(dir),
    installLines(dir),
    ignoredAmong(checkout, ["target/debug"]),
    checkout.ask(["grep", "-qE", PYTEST_STYLE, "--", ":(glob)**/test*.py", ":(glob)**/*_test.py"]),
    declared.config.copy ? filesToCopy(own, declared.config) : ignoredEnvFiles(checkout, own),
  ]);
  const hasPython = paths.some((path) => path.endsWith(".py"));
  const projects = projectFolders(paths).map(async (folder): Promise<[string, Survey]> => {
    const { scripts } = declarationsIn(join(dir, folder));
    return [
      folder,
      await surveyOf(checkout.at(join(dir, folder)), own.at(join(own.dir, folder)), { config: {}, scripts }),
    ];
  });
  return {
    ...declared,
    projects: Object.fromEntries(await Promise.all(projects)),
    paths,
    texts: Object.fromEntries(
      textsOf(
        dir,
        paths.filter((path) => SURVEYED.test(path)),
      ),
    ),
    manifest: parseManifest(readText(join(dir, "package.json"))),
    packageManager,
    installs,
    ignoresTarget: target.length > 0,
    testsNeedPytest: pytestStyle !== null,
    machineHasPytest:
      hasPython && (await attempt("python3", ["-B", "-c", "import pytest"], { env, cwd: dir })).code === 0,
    envFiles: Object.fromEntries(textsOf(own.dir, copies).map(([path, text]) => [path, valuesIn(text)])),
  };
}
