/** Preloaded into vitest's workers. Node saves compiled code as a process exits, and these are killed before they can. */

import Module from "node:module";
import { observe } from "./watch.ts";

const flush = Reflect.get(Module, "flushCompileCache") as (() => void) | undefined;
observe(process, "send", (message?: { type?: string }) => void (message?.type === "testfileFinished" && flush?.()));
