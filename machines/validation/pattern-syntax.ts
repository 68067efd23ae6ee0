// Parses a JavaScript regular expression that the language has already accepted with the `u` flag.

export type PatternNode =
  /** `source` matches one code point: it is a literal, an escape, a dot or a class. */
  | { type: 'character'; source: string }
  /** `source` is `^`, `$`, `\b` or `\B`. */
  | { type: 'assertion'; source: string }
  | { type: 'backreference'; name: string }
  | { type: 'group'; alternatives: PatternNode[][]; number?: number }
  | { type: 'lookaround'; alternatives: PatternNode[][]; isBehind: boolean; isNegated: boolean }
  /** `groups` gives the numbers of the first group inside the repetition and of the first group after it. */
  | { type: 'repetition'; node: PatternNode; min: number; max: number; isGreedy: boolean; groups: [number, number] };

export interface PatternTree {
  alternatives: PatternNode[][];
  /** Maps each group's number, as text, and each group's name to that number. */
  groups: Map<string, number>;
  hasBackreferences: boolean;
}

const tokenSyntax =
  /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|x\w\w|c\w|k<[^>]*>|[1-9]\d*|.)|\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?|(?:[*+?]|\{[\d,]+\})\??|./gsu;

export function parsePattern(source: string): PatternTree {
  const tokens = source.matchAll(tokenSyntax);
  const tree: PatternTree = { alternatives: [], groups: new Map(), hasBackreferences: false };
  let groupCount = 0;

  const readAlternatives = (): PatternNode[][] => {
    let sequence: PatternNode[] = [];
    const alternatives = [sequence];
    let groupsBefore = groupCount;
    for (let next = tokens.next(); !next.done && next.value[0] !== ')'; next = tokens.next()) {
      const [token] = next.value;
      if (token === '|') {
        sequence = [];
        alternatives.push(sequence);
      } else if (/^[*+?{]/.test(token)) {
        const [min, max] = boundsOf(token);
        const node = sequence.pop() as PatternNode;
        const isGreedy = token.length === 1 || !token.endsWith('?');
        sequence.push({ type: 'repetition', node, min, max, isGreedy, groups: [groupsBefore + 1, groupCount + 1] });
      } else {
        groupsBefore = groupCount;
        sequence.push(token.startsWith('(') ? readGroup(token) : readAtom(token));
      }
    }
    return alternatives;
  };

  const readGroup = (opening: string): PatternNode => {
    if (/[=!]$/.test(opening)) {
      const [isBehind, isNegated] = [opening.includes('<'), opening.endsWith('!')];
      return { type: 'lookaround', alternatives: readAlternatives(), isBehind, isNegated };
    }
    if (opening === '(?:') return { type: 'group', alternatives: readAlternatives() };
    if (opening.endsWith(':')) throw new Error(`a pattern cannot change its flags, as ${opening} does`);
    const number = ++groupCount;
    tree.groups.set(String(number), number);
    if (opening !== '(') tree.groups.set(opening.slice(3, -1), number);
    return { type: 'group', alternatives: readAlternatives(), number };
  };

  const readAtom = (token: string): PatternNode => {
    if (/^(?:[$^]|\\[bB])$/.test(token)) return { type: 'assertion', source: token };
    const name = /^\\(?:k<(.*)>|([1-9]\d*))$/.exec(token);
    if (!name) return { type: 'character', source: token };
    tree.hasBackreferences = true;
    return { type: 'backreference', name: name[1] ?? name[2] ?? '' };
  };

  tree.alternatives = readAlternatives();
  return tree;
}

/** Returns the fewest and the most repeats that a quantifier such as `+` or `{2,5}` allows. */
export function boundsOf(quantifier: string): [number, number] {
  if (!quantifier.startsWith('{')) return [Number(quantifier[0] === '+'), quantifier[0] === '?' ? 1 : Infinity];
  const [min, max = min] = quantifier.replace(/[{}?]/g, '').split(',');
  return [Number(min), max ? Number(max) : Infinity];
}
