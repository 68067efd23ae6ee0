import { CommanderError } from 'commander';
import { ExitCode } from './exit.ts';
import { createProgram } from './program.ts';

/** Carries out the command that this process's arguments name, and sets its exit code. */
export async function runProgram(): Promise<void> {
  try {
    await createProgram().parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? ExitCode.ok : ExitCode.refused;
  }
}
