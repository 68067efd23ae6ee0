import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../machines/errors.ts';
import { own } from '../../machines/json.ts';

/** Gives a secret's present value, or undefined if there is none. It is called at each use, so a value can be rotated. */
export type SecretSource = (name: string) => string | undefined;

export const environmentSecrets: SecretSource = (name) => own(process.env, name);

/** Reads each secret from the file with its name, as Docker and Kubernetes mount them. */
export function folderSecrets(dir: string): SecretSource {
  return (name) => {
    // A template chooses the name, which must not lead out of the folder.
    if (!/^\w[\w.-]*$/.test(name)) return undefined;
    try {
      // Editors and `echo` end a file with a line break that is no part of the secret.
      return new TextDecoder().decode(readFileSync(join(dir, name))).replace(/\r?\n$/, '');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw new Error(`The secret ${name} cannot be read: ${messageOf(error)}`, { cause: error });
    }
  };
}

/** Asks each source in turn, and the environment last. */
export function firstSecretOf(sources: readonly SecretSource[]): SecretSource {
  return (name) => {
    for (const source of sources) {
      const value: unknown = source(name);
      if (typeof value === 'string') return value;
      if (value != null)
        throw new Error(`The function "secret" must give ${name} as text, and not as a promise or an object`);
    }
    return environmentSecrets(name);
  };
}
