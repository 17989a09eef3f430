// Usage: node run_wasi.mjs PROGRAM [ARGUMENT...]
// Runs a WASI program with access to this machine's files.

import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { WASI } from "node:wasi";

// WASI has no working folder, so an argument that names a file is made absolute.
function located(argument) {
  const [, flag = "", value] = argument.match(/^(--[\w-]+=)?(.*)$/s);
  return value && (flag === "--outputs=" || existsSync(value)) ? flag + resolve(value) : argument;
}

const args = process.argv.slice(2).map(located);
const wasi = new WASI({ version: "preview1", args, env: process.env, preopens: { "/": "/" }, returnOnExit: true });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
process.exitCode = wasi.start(instance);
