import { posix } from 'node:path';
import { dart } from './dart.ts';
import { go } from './go.ts';
import { java } from './java.ts';
import { javascript, tsx, typescript } from './javascript.ts';
import type { Language } from './language.ts';
import { php } from './php.ts';
import { python } from './python.ts';
import { rust } from './rust.ts';

const byExtension = new Map(
  [typescript, tsx, javascript, python, go, rust, java, php, dart].flatMap((language) =>
    language.extensions.map((extension) => [extension, language]),
  ),
);

export function languageOf(path: string): Language | undefined {
  return byExtension.get(posix.extname(path));
}
