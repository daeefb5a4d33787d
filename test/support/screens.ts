import { join } from "node:path";

const modules = join(import.meta.dirname, "../../node_modules");

/** A repository's `setup` line that gives it this project's playwright-core and Vite. */
export const LINK_PACKAGES = `mkdir -p node_modules/.bin && ln -s '${modules}/playwright-core' node_modules/ && ln -s '${modules}/.bin/vite' node_modules/.bin/`;
