import { type Json, tooManyValues } from './json.ts';
import type { Limits } from './limits.ts';

/**
 * Parses like `JSON.parse`, except that an integer too large for a double becomes text and keeps its digits.
 *
 * @example parseJson('{"id": 9007199254740993}') // { id: '9007199254740993' }
 */
export function parseJson(text: string): Json {
  // Parsing first means that a SyntaxError points into the text as it was given, and that the scan sees only valid JSON.
  const value: Json = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const quoted = quoteLargeIntegers(text);
  return quoted.length === text.length ? value : JSON.parse(quoted);
}

/** Parses text that comes from outside. It throws `limit`, before anything is built, if the text has too many values. */
export function parseJsonWithin(limits: Limits, text: string, name: string): Json {
  if (hasMoreValues(text, limits.values)) throw tooManyValues(name, limits);
  return parseJson(text);
}

/** Counts the values of the list or object that the text starts with, as far as a parser would read. */
export function hasMoreValues(text: string, maxValues: number): boolean {
  if (text.length <= maxValues || !/^\s*[[{]/.test(text)) return false;
  let count = 1;
  let depth = 0;
  let isAfterOpening = false;
  for (let index = text.search(/\S/); index < text.length && count <= maxValues; index++) {
    const character = text.charAt(index);
    if (character <= ' ') continue;
    const closes = character === ']' || character === '}';
    if (closes && --depth === 0) break;
    // Every member but the first follows a comma.
    if (character === ',' || (isAfterOpening && !closes)) count++;
    isAfterOpening = character === '[' || character === '{';
    if (isAfterOpening) depth++;
    if (character === '"') index = endOfString(text, index) - 1;
  }
  return count > maxValues;
}

function quoteLargeIntegers(json: string): string {
  const tokens = /"|[-\d][-+.\deE]*/g;
  let quoted = '';
  let copied = 0;
  for (let found = tokens.exec(json); found; found = tokens.exec(json)) {
    const [token] = found;
    if (token === '"') {
      tokens.lastIndex = endOfString(json, found.index);
    } else if (token.length >= 16 && !/[.eE]/.test(token) && !Number.isSafeInteger(Number(token))) {
      quoted += `${json.slice(copied, found.index)}"${token}"`;
      copied = tokens.lastIndex;
    }
  }
  return quoted + json.slice(copied);
}

// This is a loop because a regular expression for a string overflows its stack on megabytes of escapes.
function endOfString(json: string, opening: number): number {
  let index = opening + 1;
  while (index < json.length && json[index] !== '"') index += json[index] === '\\' ? 2 : 1;
  return index + 1;
}
