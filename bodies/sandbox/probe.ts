import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../../machines/errors.ts';
import { findProgram } from './files/programs.ts';
import { isolationArguments, systemArguments } from './files/system.ts';

export type SandboxSupport =
  | { available: true /** This is the path of bubblewrap's program. */; program: string }
  | { available: false; problem: string; remedy: string };

const timeoutMs = 20_000;

/** Only a success is remembered, so that installing bubblewrap needs no restart. */
let workingProgram: string | undefined;

/** Finds out whether a sandbox can be made on this machine, by making one. If not, it says why and what to install. */
export async function probeSandbox(): Promise<SandboxSupport> {
  if (process.platform !== 'linux') {
    const problem = `the sandbox needs Linux, and this system is ${process.platform}`;
    return { available: false, problem, remedy: 'Run Runchart in a Linux virtual machine that has bubblewrap' };
  }
  const program = findProgram('bwrap');
  if (!program) {
    const remedy = 'Install the package bubblewrap, for example with "apt-get install bubblewrap"';
    return { available: false, problem: 'bwrap is not on the PATH', remedy };
  }
  if (program === workingProgram) return { available: true, program };
  try {
    const args = [...isolationArguments(), ...systemArguments(), '--', '/bin/sh', '-c', ':'];
    await promisify(execFile)(program, args, { cwd: '/', env: {}, timeout: timeoutMs });
  } catch (error) {
    const printed = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    const remedy =
      'Allow bubblewrap to create user namespaces. On Ubuntu that takes an AppArmor profile for it, and in a container a security profile that permits them';
    return { available: false, problem: `bubblewrap is installed but fails (${printed})`, remedy };
  }
  workingProgram = program;
  return { available: true, program };
}
