import { RunchartError } from './errors.ts';

/** The error for a name that two owners declare. An owner is a plugin's name, or undefined for the engine itself. */
export function nameClash(
  kind: string,
  name: string,
  first: string | undefined,
  second: string | undefined,
): RunchartError {
  const [one, other] = [first, second].map((owner) => (owner === undefined ? 'the engine' : `the plugin "${owner}"`));
  return new RunchartError('invalid-input', `The ${kind} "${name}" is declared by both ${one} and ${other}`);
}
