// Matches the regular expressions that users write in schemas. JavaScript's own engine cannot be stopped, and takes
// hours on `^([a-z]+ ?)+$`. This one gives the same results, pays for each step, and does not repeat a failed choice.
import type { Budget } from './budget.ts';
import { type CharacterSet, compilePattern, type Instruction, type Program } from './pattern-program.ts';

const empty = -1;
const stepsPerPayment = 1024;

/** Returns a function that tests text as `RegExp.test` does. It throws a SyntaxError if the pattern is not valid. */
export function patternMatcher(
  source: string,
  flags: 'u' | 'iu' | 'su' = 'u',
): (text: string, budget: Budget) => boolean {
  const program = compilePattern(new RegExp(source, flags).source, flags);
  return (text, budget) => new Search(program, text, budget).finds();
}

/** Every search uses this stack until it outgrows it. Searches are synchronous, so they never overlap. */
const smallStack = new Int32Array(1024);

class Search {
  readonly #program: Program;
  readonly #text: string;
  readonly #budget: Budget;
  readonly #registers: number[];
  /** Holds pairs: an instruction and a position that are still to be tried, or `~register` and the value to put back. */
  #stack = smallStack;
  #height = 0;
  #unpaid = 0;
  /** Holds a bit for each position that a fork has been at. Short searches end before this is worth making. */
  #visited: Uint8Array[] | undefined;

  constructor(program: Program, text: string, budget: Budget) {
    this.#program = program;
    this.#text = text;
    this.#budget = budget;
    this.#registers = new Array(program.registerCount).fill(empty);
  }

  finds(): boolean {
    const { start, isAnchored, registerCount } = this.#program;
    const last = isAnchored ? 0 : this.#text.length;
    let found = false;
    for (let at = 0; at <= last && !found; at += this.#widthAt(at)) found = this.#run(start, at);
    this.#budget.spend(this.#unpaid + registerCount + 10);
    return found;
  }

  /** Executes instructions from this one until a match, or until every choice made since has failed. */
  #run(first: number, from: number): boolean {
    const { instructions } = this.#program;
    const base = this.#height;
    let index = first;
    let at = from;
    for (;;) {
      if (++this.#unpaid >= stepsPerPayment) this.#pay();
      const instruction = instructions[index] as Instruction;
      const { register, other } = instruction;
      let { next } = instruction;
      let goesOn = true;
      switch (instruction.operation) {
        case 'character':
          at = this.#afterCharacter(instruction, at);
          goesOn = at >= 0;
          break;
        case 'fork':
          goesOn = !instruction.isMemoized || this.#isFirstVisit(index, at);
          if (goesOn) this.#push(other, at);
          break;
        case 'loop': {
          const rounds = this.#read(register) - empty;
          if (rounds >= instruction.max) break;
          if (rounds >= instruction.min) this.#push(instruction.isGreedy ? next : other, at);
          if (rounds < instruction.min || instruction.isGreedy) next = other;
          break;
        }
        case 'count':
          goesOn = this.#read(register) - empty < instruction.min || this.#read(register + 1) !== at;
          this.#write(register, this.#read(register) + 1);
          break;
        case 'save':
          this.#write(register, at);
          break;
        case 'clear':
          for (let each = register; each < instruction.max; each++) this.#write(each, empty);
          break;
        case 'assertion':
          goesOn = this.#matchesAt(instruction.set as CharacterSet, at);
          break;
        case 'backreference':
          at = this.#afterBackreference(instruction, at);
          goesOn = at >= 0;
          break;
        case 'lookaround':
          goesOn = this.#looksAround(other, at) !== instruction.isNegated;
          break;
        case 'match':
          return true;
      }
      for (index = goesOn ? next : -1; index < 0; ) {
        if (this.#height === base) return false;
        at = this.#stack[--this.#height] as number;
        index = this.#stack[--this.#height] as number;
        if (index < 0) this.#registers[~index] = at;
      }
    }
  }

  /** A lookaround that has matched keeps its captures, and is never tried in another way. */
  #looksAround(first: number, at: number): boolean {
    const base = this.#height;
    if (!this.#run(first, at)) return false;
    const top = this.#height;
    this.#height = base;
    for (let place = base; place < top; place += 2) {
      const entry = this.#stack[place] as number;
      if (entry < 0) this.#push(entry, this.#stack[place + 1] as number);
    }
    return true;
  }

  /** Returns the position past the next character, or -1 if that does not match. */
  #afterCharacter({ set, isBackward }: Instruction, at: number): number {
    const start = isBackward ? at - this.#widthAt(at - 2) : at;
    if (start < 0 || start >= this.#text.length) return -1;
    const code = this.#text.charCodeAt(start);
    const { ascii } = set as CharacterSet;
    if (code >= ascii.length) {
      return this.#matchesAt(set as CharacterSet, start) ? (isBackward ? start : at + this.#widthAt(at)) : -1;
    }
    ascii[code] ||= this.#matchesAt(set as CharacterSet, start) ? 1 : -1;
    return ascii[code] === 1 ? (isBackward ? start : at + 1) : -1;
  }

  #afterBackreference({ register, isBackward }: Instruction, at: number): number {
    const [start, end] = [this.#read(register), this.#read(register + 1)];
    if (start === empty || end === empty) return at;
    const past = isBackward ? at - (end - start) : at + (end - start);
    if (past < 0 || past > this.#text.length || this.#widthAt(past - 1) === 2) return -1;
    this.#unpaid += (end - start) >> 3;
    return this.#text.startsWith(this.#text.slice(start, end), Math.min(at, past)) ? past : -1;
  }

  #matchesAt({ sticky }: CharacterSet, at: number): boolean {
    this.#unpaid += 2;
    sticky.lastIndex = at;
    return sticky.test(this.#text);
  }

  #widthAt(at: number): number {
    return (this.#text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  }

  #isFirstVisit(fork: number, at: number): boolean {
    if (!this.#visited) return true;
    let bits = this.#visited[fork];
    if (!bits) {
      this.#budget.spend(20 + (this.#text.length >> 5));
      bits = new Uint8Array((this.#text.length >> 3) + 1);
      this.#visited[fork] = bits;
    }
    const before = bits[at >> 3] as number;
    bits[at >> 3] = before | (1 << (at & 7));
    return bits[at >> 3] !== before;
  }

  #read(register: number): number {
    return this.#registers[register] as number;
  }

  #write(register: number, value: number): void {
    this.#push(~register, this.#read(register));
    this.#registers[register] = value;
  }

  #push(first: number, second: number): void {
    this.#unpaid++;
    if (this.#height === this.#stack.length) {
      const larger = new Int32Array(2 * this.#height);
      larger.set(this.#stack);
      this.#stack = larger;
    }
    this.#stack[this.#height++] = first;
    this.#stack[this.#height++] = second;
  }

  #pay(): void {
    this.#budget.spend(this.#unpaid);
    this.#unpaid = 0;
    this.#visited ??= [];
  }
}
