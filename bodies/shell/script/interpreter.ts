import { basename } from 'node:path';
import type { BashOptions } from './invocation.ts';

export type Interpreter = ({ type: 'bash' } & BashOptions) | { type: 'other'; program: string; args: string[] };

const safeFlags = 'set -e -o pipefail';

/** Returns what follows `#!` on a script's first line, if it begins so. */
export function shebangOf(script: string): string | undefined {
  return /^#!(.*)/.exec(script)?.[1]?.trim();
}

/** Says which program executes the script of a `run`, and how. */
export function interpreterOf(script: string): Interpreter {
  const words = (shebangOf(script) || 'bash').split(/[ \t]+/);
  const [program = '', ...args] = words;
  const isAssignment = (word: string): boolean => /^\w+=/.test(word);
  const isEnv = basename(program) === 'env';
  const named = isEnv ? 1 + args.findIndex((word) => word !== '-S' && !isAssignment(word)) : 0;
  if (!['bash', 'sh'].includes(basename(words[named] ?? ''))) {
    // `env -S` splits its own argument, and understands quotation marks in it.
    return { type: 'other', program, args: isEnv && args[0] === '-S' ? [args.join(' ')] : args };
  }

  // Most flags are set just before the script, so that `-x` and `-a` do not apply to the loading of its values.
  // Long options and `-l` work only on the command line.
  const flags = words.slice(named + 1);
  const isLong = (flag: string): boolean => /^--./.test(flag);
  const isLogin = (flag: string): boolean => /^-\w*l/.test(flag);
  const settable = flags.filter((flag) => !isLong(flag)).map((flag) => (isLogin(flag) ? flag.replace('l', 'e') : flag));
  const exports = words.slice(0, named).filter(isAssignment);
  return {
    type: 'bash',
    args: [...flags.filter(isLong), ...(flags.some(isLogin) ? ['--login'] : [])],
    setup: [...exports.map((word) => `export ${word}`), [safeFlags, ...settable].join(' ')],
  };
}
