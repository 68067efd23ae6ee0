import type { ProcessRequest } from '../process/run-process.ts';
import type { BoundScript } from './placeholders.ts';

/**
 * How to have bash run a script. The script and its variables travel on stdin, because an argument or an environment
 * variable holds at most 128 KiB, and other processes can read both.
 */
export function bashInvocation({ text, variables }: BoundScript): Pick<ProcessRequest, 'program' | 'args' | 'input'> {
  const input = [...variables, ['__runchart_script', text] as const]
    .map(([name, value]) => `${name}=$'${value.replace(/[\\']/g, '\\$&')}'`)
    .join('\n');
  // One line, so that `eval` counts the script's lines from 1.
  const loader = [
    // `read -N` needs no second process, but the bash that comes with macOS is too old to have it.
    `LC_ALL=C read -r -N ${Buffer.byteLength(input)} __runchart_input 2>/dev/null || __runchart_input=$(cat)`,
    'exec </dev/null',
    // In a multibyte locale, the time that bash takes to read a quotation grows with the square of its length.
    'LC_ALL=C command eval "$__runchart_input"',
    'unset __runchart_input',
    'eval "$__runchart_script"',
  ].join('; ');
  // With a socket for stdin, bash takes itself for a remote shell and would read ~/.bashrc.
  return { program: 'bash', args: ['--norc', '-c', loader], input };
}
