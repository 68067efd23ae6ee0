// Node 22 can cache compiled code by itself, but Node 20 cannot.
import { createRequire } from 'node:module';

// An `import` of these would also load their streams and promises, which takes longer than all else in this file.
const require = createRequire(import.meta.url);
const fs: typeof import('node:fs') = require('node:fs');
const { cachedDataVersionTag }: typeof import('node:v8') = require('node:v8');
const { Script }: typeof import('node:vm') = require('node:vm');

interface Loaded<Exports> {
  exports: Exports;
  /** Saves every function that V8 has compiled so far, unless there is a cache already. */
  saveCache(): void;
}

/**
 * Runs a CommonJS file with the bytecode that an earlier process saved under `name`. The cache lies beside the file, so
 * whoever can change the one could also change the other. Where that folder is read-only, each process compiles anew.
 */
export function loadWithCodeCache<Exports>(file: string, name: string): Loaded<Exports> {
  // V8 compares only the length of the source, so the file's time is a part of the name, as are V8's version and flags.
  const cacheFile = `${file}.${name}-${Math.floor(fs.statSync(file).mtimeMs)}-${cachedDataVersionTag()}.cache`;
  const cachedData = attempt(() => fs.readFileSync(cacheFile));
  const source = `(function (module, require, __filename) {\n${fs.readFileSync(file, 'utf8')}\n})`;
  const script = new Script(source, { filename: file, lineOffset: -1, cachedData });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(file), file);

  function write(): void {
    const draft = `${cacheFile}.${process.pid}`;
    const descriptor = fs.openSync(draft, 'wx', 0o644);
    try {
      // V8 does not check a cache for damage, so the cache gets its name only when all of it is on the disk.
      fs.writeFileSync(descriptor, script.createCachedData());
      fs.fsyncSync(descriptor);
      fs.renameSync(draft, cacheFile);
    } finally {
      fs.closeSync(descriptor);
      fs.rmSync(draft, { force: true });
    }
  }
  return {
    exports: module.exports,
    saveCache() {
      if (!cachedData || script.cachedDataRejected) attempt(write);
    },
  };
}

/** The cache only saves time, so no failure to read or write it is worth a message. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
