// The functions on text. The library's own take dozens of bytes for each character, and their searches can be quadratic.
import type { CelFunc } from '@bufbuild/cel';
import type { CostMeter } from './cost.ts';
import { library } from './library.ts';

const unitsPerPiece = 4;
const sliceLength = 65_536;
/** JavaScript's own search is linear only for a part of up to this length. */
const maxNativePart = 250;

/** CEL's `replace` and `format` are left out, because they do not take linear time. */
export function textFunctions(meter: () => CostMeter): CelFunc[] {
  const { celFunc, celMethod, CelScalar, listType, strings } = library();
  const { BOOL, INT, STRING } = CelScalar;
  return [
    ...strings.filter(({ name }) => name === 'trim'),
    celFunc('size', [STRING], INT, countCodePoints),
    celMethod('size', STRING, [], INT, function () {
      return countCodePoints(this);
    }),
    celMethod('lowerAscii', STRING, [], STRING, function () {
      return changeCase(this, /[A-Z]+/g, (letters) => letters.toLowerCase());
    }),
    celMethod('upperAscii', STRING, [], STRING, function () {
      return changeCase(this, /[a-z]+/g, (letters) => letters.toUpperCase());
    }),
    celMethod('contains', STRING, [STRING], BOOL, function (part) {
      return searchFor(part)(this, 0) >= 0;
    }),
    celMethod('split', STRING, [STRING], listType(STRING), function (separator) {
      return split(this, separator, -1, meter());
    }),
    celMethod('split', STRING, [STRING, INT], listType(STRING), function (separator, count) {
      return count === 1n ? [this] : split(this, separator, Number(count), meter());
    }),
  ];
}

function countCodePoints(text: string): bigint {
  let count = 0;
  for (let index = 0; index < text.length; index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1) count++;
  return BigInt(count);
}

/** Works on a slice at a time, because `replace` gathers all of its matches first. */
function changeCase(text: string, letters: RegExp, change: (letters: string) => string): string {
  const slices: string[] = [];
  for (let start = 0; start < text.length; start += sliceLength) {
    const slice = text.slice(start, start + sliceLength);
    slices.push(/[\u0080-\uffff]/.test(slice) ? slice.replace(letters, change) : change(slice));
  }
  return slices.join('');
}

/** Gives the first `count` pieces, or all of them if it is negative. Each is charged for before it is made. */
function split(text: string, separator: string, count: number, meter: CostMeter): string[] {
  const maxPieces = count < 0 ? Number.POSITIVE_INFINITY : count;
  if (separator === '') {
    const characters = text.slice(0, maxPieces);
    meter.charge(characters.length * unitsPerPiece);
    return characters.split('');
  }
  const search = searchFor(separator);
  const pieces: string[] = [];
  for (let start = 0; start <= text.length && pieces.length < maxPieces; ) {
    meter.charge(unitsPerPiece);
    const found = search(text, start);
    const end = found < 0 ? text.length : found;
    pieces.push(text.slice(start, end));
    start = end + separator.length;
  }
  return pieces;
}

/** Returns an `indexOf` that takes linear time. For a long part, it is the search of Knuth, Morris and Pratt. */
function searchFor(part: string): (text: string, start: number) => number {
  if (part.length <= maxNativePart) return (text, start) => text.indexOf(part, start);
  // For each prefix of the part, this is the length of the longest shorter prefix that also ends it.
  const borders = new Uint32Array(part.length);
  const extend = (matched: number, code: number): number => {
    let length = matched;
    while (length > 0 && part.charCodeAt(length) !== code) length = borders[length - 1] ?? 0;
    return part.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let index = 1; index < part.length; index++) {
    borders[index] = extend(borders[index - 1] ?? 0, part.charCodeAt(index));
  }
  return (text, start) => {
    let matched = 0;
    for (let index = start; index < text.length; index++) {
      matched = extend(matched, text.charCodeAt(index));
      if (matched === part.length) return index + 1 - matched;
    }
    return -1;
  };
}
