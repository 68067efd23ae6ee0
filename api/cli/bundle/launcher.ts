#!/usr/bin/env node
// The build makes this the package's command. It runs the bundle where that is possible, and else the modules one by one.
import { fileURLToPath } from 'node:url';
import { ExitCode } from '../exit.ts';
import { loadWithCodeCache } from './code-cache.ts';
import type * as Entry from './entry.ts';
import { mapStackTraces } from './stack-traces.ts';

/** Each command runs different code, so each has a cache of its own. A wrong guess here costs only time. */
function commandName(args: string[]): string {
  if (args.includes('--help') || args.includes('-h')) return 'help';
  return (
    args.find((word, index) => /^[a-z]+$/.test(word) && !/^(-w|--workspace)$/.test(args[index - 1] ?? '')) ?? 'help'
  );
}

async function loadProgram(): Promise<Pick<typeof Entry, 'runProgram'>> {
  // The bundle loads some ES modules with `require`, which Node 21 and the first releases of Node 22 cannot do.
  if ('require_module' in process.features && process.features.require_module) {
    const file = fileURLToPath(new URL('command.cjs', import.meta.url));
    const { exports: bundle, saveCache } = loadWithCodeCache<typeof Entry>(file, commandName(process.argv.slice(2)));
    if (!(await bundle.projectHasModules())) {
      mapStackTraces(file);
      process.once('exit', (code) => {
        // A command that was refused has compiled too little of its code to be worth keeping.
        if (code === ExitCode.refused) return;
        bundle.restoreV8Flags();
        saveCache();
      });
      return bundle;
    }
  }
  return import(new URL('../run-program.js', import.meta.url).href);
}

await (await loadProgram()).runProgram();
