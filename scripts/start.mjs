// `npm start` sets up and runs the tour. `npm start -- <verb>` is `wayari <verb>`.
import { join } from "node:path";
import { installAndBuild, installPrograms, root } from "./set-up.mjs";

const words = process.argv.slice(2);
await installAndBuild();
// A verb names what it lacks by itself, and many need no tmux.
if (!installPrograms(["git", "tmux"]) && words.length === 0) process.exit(1);

// npm has moved to the package's folder and put its own tools on the PATH; Wayari should see the person's.
process.chdir(process.env.INIT_CWD ?? ".");
process.env.PATH = process.env.PATH.replace(/^(?:[^:]*\/(?:node_modules\/\.bin|node-gyp-bin):)+/, "");
process.argv = [process.execPath, join(root, "bin/wayari.js"), ...(words.length > 0 ? words : ["tour"])];
await import("../bin/wayari.js");
