import type { ProcessRequest } from '../process/run-process.ts';
import type { BoundScript } from './placeholders.ts';

export type Invocation = Pick<ProcessRequest, 'program' | 'args' | 'input'>;

export interface BashOptions {
  /** These long options go on bash's command line. */
  args?: readonly string[];
  /** These commands run just before the script. If one fails, the script does not start. */
  setup?: readonly string[];
}

/**
 * Builds the bash command that runs a script. The script and its variables are sent on stdin, because an argument or
 * an environment variable holds at most 128 KiB, and other processes can read both.
 */
export function bashInvocation(
  { text, variables }: BoundScript,
  { args = [], setup = [] }: BashOptions = {},
): Invocation {
  const input = [...variables, ['__runchart_script', text] as const]
    .map(([name, value]) => `${name}=$'${value.replace(/[\\']/g, '\\$&')}'`)
    .join('\n');
  // The loader is a single line, so that `eval` numbers the lines of the script from 1.
  const loader = [
    // `read -N` needs no second process, but the bash that comes with macOS is too old to have it.
    `LC_ALL=C read -r -N ${Buffer.byteLength(input)} __runchart_input 2>/dev/null || __runchart_input=$(cat)`,
    'exec </dev/null',
    // In a multibyte locale, the time that bash takes to read a quotation grows with the square of its length.
    'LC_ALL=C command eval "$__runchart_input"',
    'unset __runchart_input',
    ...setup.map((command) => `${command} || exit`),
    'eval "$__runchart_script"',
  ].join('; ');
  // Where stdin is a socket, bash assumes that it is a remote shell, and without --norc it would read ~/.bashrc.
  return { program: 'bash', args: ['--norc', ...args, '-c', loader], input };
}
