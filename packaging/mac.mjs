// Wayari.app and its dmg. On Linux it needs LLVM and genisoimage, and the result is neither signed nor compressed.
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compareVersions } from "compare-versions";
import { root } from "../scripts/set-up.mjs";
import { fetchRuntime, layOut, manifest, run } from "./parts.mjs";

const OLDEST_MACOS = "11.0";
const PLATFORMS = ["darwin-arm64", "darwin-x64"];

const isMac = process.platform === "darwin";
const source = (name) => join(root, "packaging/mac", name);
const tool = (name) => (isMac ? name : join(run("llvm-config", ["--bindir"]).trim(), `llvm-${name}`));

/** An icns file is a list of tagged pictures, and `ic09` is a PNG of 512 pixels. */
function iconFile(png) {
  const chunk = (tag, body) => {
    const head = Buffer.from(tag.padEnd(8));
    head.writeUInt32BE(body.length + 8, 4);
    return Buffer.concat([head, body]);
  };
  return chunk("icns", chunk("ic09", png));
}

/** Each binary must run on the oldest macOS, and each package with native code must have it for both chips. */
function checkBinaries(resources, binaries) {
  const chips = new Map(["runtime", ...Object.keys(manifest.dependencies)].map((name) => [name, new Set()]));
  for (const path of binaries) {
    const file = join(resources, path);
    const owner = [...chips.keys()].find((name) => path.includes(`${name}/`));
    for (const chip of run(tool("lipo"), ["-archs", file]).trim().split(" ")) {
      const commands = run(tool("otool"), ["-arch", chip, "-l", file]);
      const [, needs] = /(?:\bminos|LC_VERSION_MIN_MACOSX\s+cmdsize \d+\s+version) ([\d.]+)/.exec(commands);
      console.error(`macOS ${needs.padEnd(6)}${chip.padEnd(7)}${path}`);
      if (compareVersions(needs, OLDEST_MACOS) > 0) throw new Error(`${path} needs macOS ${needs}.`);
      chips.get(owner)?.add(chip);
    }
  }
  for (const [name, found] of chips)
    if (!found.has("arm64") || !found.has("x86_64")) throw new Error(`${name} is not there for both chips.`);
}

/** With no CODESIGN_IDENTITY the signature is ad hoc, which runs only where the person allows it. */
function sign(path, ...options) {
  const identity = process.env.CODESIGN_IDENTITY;
  const as = identity ? ["--sign", identity, "--timestamp"] : ["--sign", "-"];
  run("codesign", ["--force", ...as, ...options, path]);
}

export function bundleMac({ distribution, scratch, out }) {
  const disk = join(scratch, "disk");
  const app = join(disk, "Wayari.app");
  const resources = join(app, "Contents/Resources");
  const runtimes = PLATFORMS.map((platform) => fetchRuntime(platform, scratch));
  layOut(resources, { platforms: PLATFORMS, runtime: runtimes[0], distribution, scratch });
  const slices = runtimes.map((runtime) => join(runtime, "bin/node"));
  run(tool("lipo"), ["-create", ...slices, "-output", join(resources, "runtime/node")]);
  mkdirSync(join(app, "Contents/MacOS"));
  cpSync(source("Wayari"), join(app, "Contents/MacOS/Wayari"));
  const info = readFileSync(source("Info.plist"), "utf8")
    .replaceAll("{version}", manifest.version.replace(/[-+].*/, ""))
    .replace("{oldest}", OLDEST_MACOS);
  writeFileSync(join(app, "Contents/Info.plist"), info);
  writeFileSync(join(resources, "Wayari.icns"), iconFile(readFileSync(source("icon.png"))));
  symlinkSync("/Applications", join(disk, "Applications"));

  const modules = readdirSync(resources, { recursive: true }).filter((path) => path.endsWith(".node"));
  checkBinaries(resources, ["runtime/node", ...modules]);

  const dmg = join(out, `Wayari-${manifest.version}.dmg`);
  if (!isMac) {
    run("genisoimage", ["-quiet", "-D", "-R", "-no-pad", "-V", "Wayari", "-o", dmg, disk]);
    return dmg;
  }
  const hardened = ["--options", "runtime"];
  for (const path of modules) sign(join(resources, path), ...hardened);
  sign(join(resources, "runtime/node"), ...hardened, "--entitlements", source("entitlements.plist"));
  sign(app, ...hardened);
  run("hdiutil", ["create", "-ov", "-volname", "Wayari", "-fs", "HFS+", "-format", "UDZO", "-srcfolder", disk, dmg]);
  sign(dmg);
  return dmg;
}
