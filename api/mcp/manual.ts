import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** These pages of the manual are about writing templates. `files` in package.json ships them. */
export const manualPages = [
  'language',
  'templates',
  'template-fields',
  'bodies',
  'triggers',
  'check',
  'agents',
  'sandbox',
] as const;

export function readManualPage(page: (typeof manualPages)[number]): Promise<string> {
  const root = dirname(createRequire(import.meta.url).resolve('runchart/package.json'));
  return readFile(join(root, 'docs/reference', `${page}.md`), 'utf8');
}
