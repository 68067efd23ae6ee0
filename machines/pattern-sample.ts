import { boundsOf } from './validation/pattern-syntax.ts';

const tokenSyntax =
  /\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w{2}|\\.|\((?:\?(?:<?[=!]|:|<\w+>))?|(?:[*+?]|\{\d+,?\d*\})\??|./gsu;

const alphabet = ['a', 'A', '1', ...Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))];
const maxLength = 100_000;

/**
 * Returns a short text that an everyday regular expression matches. It takes the first alternative and the fewest
 * repeats, and ignores lookarounds and back references.
 *
 * @example sampleMatching('^[A-Z]{2,}-\\d+$', 0) // 'AA-1'
 */
export function sampleMatching(pattern: string, minLength: number): string {
  const shortest = spell(pattern, 0);
  return shortest.length >= minLength ? shortest : spell(pattern, minLength - shortest.length);
}

/** `spare` is how many characters to add by repeating more than is needed. */
function spell(pattern: string, spare: number): string {
  const enclosing: { pieces: string[]; decided: boolean }[] = [];
  let room = maxLength;
  let group = { pieces: [] as string[], decided: false };
  for (const [token] of pattern.matchAll(tokenSyntax)) {
    if (token.startsWith('(')) {
      enclosing.push(group);
      group = { pieces: [], decided: group.decided || /[=!]$/.test(token) };
    } else if (token === ')') {
      const text = group.pieces.join('');
      group = enclosing.pop() ?? group;
      if (!group.decided) group.pieces.push(text);
    } else if (token === '|' || group.decided) {
      group.decided = true;
    } else if (/^[*+?{]/.test(token)) {
      const piece = group.pieces.pop() ?? '';
      const [min, max] = boundsOf(token);
      const extra = piece ? Math.min(max - min, Math.ceil(Math.max(spare, 0) / piece.length)) : 0;
      spare -= extra * piece.length;
      const repeated = piece.repeat(Math.min(min + extra, 1 + room / (piece.length || 1)));
      room = Math.max(0, room - Math.max(0, repeated.length - piece.length));
      group.pieces.push(repeated);
    } else {
      group.pieces.push(characterFor(token));
    }
  }
  return group.pieces.join('');
}

function characterFor(token: string): string {
  if (/^(?:[$^]|\\[bBk1-9])$/.test(token)) return '';
  const matcher = new RegExp(token, 'u');
  return [...alphabet, '\n', '\t', ...token].find((character) => matcher.test(character)) ?? '';
}
