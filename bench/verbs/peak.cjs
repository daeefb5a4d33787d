// Loaded into a command, to report its peak memory. The kernel's own count would include the parent's before the fork.
const { readFileSync, writeSync } = require("node:fs");

process.on("exit", () => writeSync(3, readFileSync("/proc/self/status")));
