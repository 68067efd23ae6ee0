import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const manifest = pathToFileURL(createRequire(import.meta.url).resolve('runchart/package.json'));

/** Locates a file of the Runchart package by its path from the package's root, such as a built-in template. */
export function packageFile(path: string): URL {
  return new URL(path, manifest);
}
