// Finds the files of a folder that a step's globs match. It follows no link, and enters no folder that cannot match.
import { opendir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { isGitFolder } from '../../../machines/artifact.ts';
import { Budget, OverBudgetError } from '../../../machines/validation/budget.ts';
import { patternMatcher } from '../../../machines/validation/pattern.ts';
import { type Folder, isReserved } from './folder.ts';

const options = { dot: true, nonegate: true, noextglob: true };
const maxGlobLength = 2048;

interface Glob {
  text: string;
  matches(path: string): boolean;
  mayMatchBelow(folder: string): boolean;
}

/** Makes a placeholder's value match only itself. */
export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\]{}!]/g, '\\$&');
}

/**
 * Yields the paths of the matching files and links. `unmatched` loses each glob as soon as it has matched one.
 * `onFolderLeftOut` is told of each folder whose name matches, although no glob reaches the files in it.
 */
export async function* findFiles(
  folder: Folder,
  unmatched: Set<string>,
  excluded: readonly string[],
  onFolderLeftOut: (path: string) => void,
): AsyncGenerator<string> {
  const wanted = [...unmatched].map(parseGlob);
  const unwanted = excluded.map(parseGlob);
  const folders = [''];
  // The loop also visits the folders that it appends.
  for (const parent of folders) {
    for await (const entry of await opendir(join(folder.path, parent))) {
      const path = parent === '' ? entry.name : `${parent}/${entry.name}`;
      if (isGitFolder(entry.name) || isReserved(folder, join(folder.path, path))) continue;
      if (unwanted.some((glob) => glob.matches(path))) continue;
      if (entry.isDirectory()) {
        if (wanted.some((glob) => glob.mayMatchBelow(path))) folders.push(path);
        else if (wanted.some((glob) => glob.matches(path))) onFolderLeftOut(path);
      } else if (entry.isFile() || entry.isSymbolicLink()) {
        const matching = wanted.filter((glob) => glob.matches(path));
        for (const { text } of matching) unmatched.delete(text);
        if (matching.length > 0) yield path;
      }
    }
  }
}

/** A glob with no wildcard names a file, or a folder with all that is in it. */
function parseGlob(text: string): Glob {
  if (text.length > maxGlobLength) throw new Error(`A glob is over the limit of ${maxGlobLength} characters`);
  const parts = posix.normalize(text).replace(/\/$/, '').split('/');
  const wildcardAt = parts.findIndex((part) => /[*?[{]/.test(part.replace(/\\./gs, '')));
  const fixed = (wildcardAt < 0 ? parts : parts.slice(0, wildcardAt)).map((part) => part.replace(/\\(.)/gs, '$1'));
  const start = fixed
    .filter((part) => part !== '.')
    .map((part) => `${part}/`)
    .join('');
  // Picomatch would read these characters as a regular expression does.
  const rest = parts
    .slice(fixed.length)
    .join('/')
    .replace(/\\.|[()|"]/gs, (found) => found.padStart(2, '\\'));
  const matchesRest = rest === '' ? undefined : matcherOf(rest);
  const maxDepth = rest === '' || rest.includes('**') ? Number.POSITIVE_INFINITY : parts.length;
  return {
    text,
    matches: (path) =>
      matchesRest ? path.startsWith(start) && matchesRest(path.slice(start.length)) : `${path}/`.startsWith(start),
    mayMatchBelow: (path) =>
      start.startsWith(`${path}/`) || (path.startsWith(start) && path.split('/').length < maxDepth),
  };
}

/** Picomatch only writes the expression, because JavaScript would take hours to match that of `*a*a*a*a*a*a*a*a*b`. */
function matcherOf(glob: string): (path: string) => boolean {
  const matches = patternMatcher(inUnicodeSyntax(picomatch.makeRe(glob, options).source), 'su');
  return (path) => {
    try {
      return path === glob || matches(path, new Budget(null));
    } catch (error) {
      if (!(error instanceof OverBudgetError)) throw error;
      throw new Error(`The glob ${JSON.stringify(glob)} cannot be matched, as ${error.message}`);
    }
  };
}

/** With the flag `u`, an expression may escape only special characters, and must escape braces and a lone bracket. */
function inUnicodeSyntax(source: string): string {
  const literal = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  const respell = (escaped: string): string => (/^\\[nr]$/.test(escaped) ? escaped : literal(escaped.slice(1)));
  return source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|[\]{}]/gsu, (token) =>
    token.length === 1 ? literal(token) : token.replace(/\\./gsu, respell),
  );
}
