#!/usr/bin/env node
// The build replaces this module's output with bundle/launcher.ts, which starts the same program sooner.
import { runProgram } from './run-program.ts';

await runProgram();
