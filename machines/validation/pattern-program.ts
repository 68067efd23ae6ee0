// Compiles a regular expression to the instructions that pattern.ts executes.
import { type PatternNode, parsePattern } from './pattern-syntax.ts';

/** An instruction's `next` and `other` are the indexes of instructions. Each operation reads only the fields that it names. */
export interface Instruction {
  operation: /** Takes one code point that `set` matches. */
    | 'character'
    /** Goes on if `set` matches at this position. */
    | 'assertion'
    /** Takes the text between the positions in `register` and in the register after it. */
    | 'backreference'
    /** Goes on if the instructions from `other` match here, or with `isNegated` if they do not. */
    | 'lookaround'
    /** Tries `next`, and then `other`. With `isMemoized`, it fails at a position where it has already been. */
    | 'fork'
    /** Stores the position in `register`. */
    | 'save'
    /** Empties the registers from `register` up to `max`. */
    | 'clear'
    /** Starts a round at `other`, leaves at `next` or tries both, as the rounds counted in `register` allow. */
    | 'loop'
    /** Counts a round in `register`. Past `min` rounds, it fails if the round began here, as the next register tells. */
    | 'count'
    | 'match';
  next: number;
  other: number;
  register: number;
  min: number;
  max: number;
  set: CharacterSet | undefined;
  isBackward: boolean;
  isNegated: boolean;
  isGreedy: boolean;
  isMemoized: boolean;
}

/** The language's own engine decides what one character or one assertion matches, which takes it constant time. */
export interface CharacterSet {
  sticky: RegExp;
  /** Remembers the result for each ASCII character: 1 if it matches, -1 if it does not, and 0 before it is tried. */
  ascii: Int8Array;
}

export interface Program {
  instructions: Instruction[];
  start: number;
  registerCount: number;
  isAnchored: boolean;
}

/** A fork may be memoized only where nothing but the position decides whether the rest matches. */
type Context = Pick<Instruction, 'isBackward' | 'isMemoized'>;

const blank: Instruction = {
  ...{ operation: 'match', next: 0, other: 0, register: 0, min: 0, max: 0, set: undefined },
  ...{ isBackward: false, isNegated: false, isGreedy: false, isMemoized: false },
};

export function compilePattern(source: string, flags: string): Program {
  const { alternatives, groups, hasBackreferences } = parsePattern(source);
  const instructions: Instruction[] = [];
  const sets = new Map<string, CharacterSet>();
  // A group's start and end are in the registers at twice its number. The loops' registers follow them.
  let registerCount = hasBackreferences ? 2 * (groups.size + 1) : 0;

  const add = (operation: Instruction['operation'], fields: Partial<Instruction> = {}): number =>
    instructions.push({ ...blank, operation, ...fields }) - 1;
  const match = add('match');

  const setOf = (token: string): CharacterSet => {
    const set = sets.get(token) ?? { sticky: new RegExp(token, `${flags}y`), ascii: new Int8Array(128) };
    sets.set(token, set);
    return set;
  };

  // Each function is given the instruction that follows its part, and returns the part's first instruction.
  const addAlternatives = (sequences: PatternNode[][], next: number, context: Context): number =>
    sequences
      .map((nodes) =>
        (context.isBackward ? nodes : nodes.toReversed()).reduce((rest, node) => addNode(node, rest, context), next),
      )
      .reduceRight((other, first) => add('fork', { ...context, next: first, other }));

  const addNode = (node: PatternNode, next: number, context: Context): number => {
    const { isBackward } = context;
    switch (node.type) {
      case 'character':
      case 'assertion':
        return add(node.type, { set: setOf(node.source), isBackward, next });
      case 'backreference': {
        const number = groups.get(node.name);
        if (number === undefined) throw new Error(`a pattern must spell the name ${node.name} as its group does`);
        return add('backreference', { register: 2 * number, isBackward, next });
      }
      case 'lookaround': {
        const other = addAlternatives(node.alternatives, match, { isBackward: node.isBehind, isMemoized: false });
        return add('lookaround', { other, isNegated: node.isNegated, next });
      }
      case 'group': {
        if (!hasBackreferences || node.number === undefined) return addAlternatives(node.alternatives, next, context);
        const [first, last] = isBackward ? [1, 0] : [0, 1];
        const end = add('save', { register: 2 * node.number + last, next });
        return add('save', {
          register: 2 * node.number + first,
          next: addAlternatives(node.alternatives, end, context),
        });
      }
      case 'repetition': {
        const isPlain = node.min <= 1 && (node.max === 1 || node.max === Infinity);
        // A plain loop could go round for ever on empty text, unless it is memoized or always takes a character.
        const ends = context.isMemoized || node.node.type === 'character';
        return isPlain && ends ? addPlainLoop(node, next, context) : addCountedLoop(node, next, context);
      }
    }
  };

  type Repetition = Extract<PatternNode, { type: 'repetition' }>;

  const addPlainLoop = ({ node, min, max, isGreedy }: Repetition, next: number, context: Context): number => {
    const fork = add('fork', context);
    const round = addNode(node, max === 1 ? next : fork, context);
    Object.assign(instructions[fork] as Instruction, isGreedy ? { next: round, other: next } : { next, other: round });
    return min === 1 ? round : fork;
  };

  const addCountedLoop = (repetition: Repetition, next: number, context: Context): number => {
    const { node, min, max, isGreedy } = repetition;
    const register = registerCount;
    registerCount += 2;
    const loop = add('loop', { register, min, max, isGreedy, next });
    let round = addNode(node, add('count', { register, min, next: loop }), { ...context, isMemoized: false });
    const [first, end] = repetition.groups;
    if (hasBackreferences) round = add('clear', { register: 2 * first, max: 2 * end, next: round });
    if (node.type !== 'character') round = add('save', { register: register + 1, next: round });
    (instructions[loop] as Instruction).other = round;
    return add('clear', { register, max: register + 1, next: loop });
  };

  const start = addAlternatives(alternatives, match, { isBackward: false, isMemoized: !hasBackreferences });
  const isAnchored = alternatives.every(([first]) => first?.type === 'assertion' && first.source === '^');
  return { instructions, start, registerCount, isAnchored };
}
