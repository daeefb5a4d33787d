#!/usr/bin/env node
try {
  require("../dist/main.js");
} catch (error) {
  // npm 12 links a clone without running its build.
  if (require("node:fs").existsSync(`${__dirname}/../dist/main.js`)) throw error;
  const root = require("node:path").dirname(__dirname);
  console.error(`Wayari is not built. In ${root}, run:\n\n  npm start -- --version`);
  process.exitCode = 2;
}
