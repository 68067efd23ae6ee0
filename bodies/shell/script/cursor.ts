/** Stands for a placeholder in the text that is scanned. No script can hold this character. */
export const mark = '\0';

/** `bare` is open to word splitting and patterns; `double` also covers here-documents; `ansi` is `$'…'`. */
export type Quoting = 'bare' | 'double' | 'single' | 'ansi';

/** What the scan has learnt of the place where one placeholder stands. */
export interface Slot {
  /** `none` is for a place that bash reads before it expands variables, where an integer's digits are written out. */
  quoting: Quoting | 'none';
  /** Bash evaluates what stands here as arithmetic, in which text such as `a[$(command)]` would run. */
  integer?: boolean;
  /** It follows a `$` that is meant as a dollar sign. */
  afterDollar?: boolean;
  /** It is in the replacement of `${text/pattern/replacement}`. */
  inReplacement?: boolean;
  /** That expansion is within double quotes or a here-document, where old versions of bash read it differently. */
  inQuotedReplacement?: boolean;
  /** Names the place, if no value can be data there. */
  refusal?: string;
}

/** What all the cursors of one scan share. Positions count from the start of the whole script. */
export class Findings {
  readonly slots = new Map<number, Slot>();
  /** New text for single characters of the script. */
  readonly rewrites = new Map<number, string>();
  /** Where `((` turned out to open two subshells. */
  readonly subshells = new Set<number>();
  /** Variables for which an assignment is arithmetic. */
  readonly integerVariables = new Set(['RANDOM', 'SRANDOM', 'SECONDS', 'OPTIND', 'HISTCMD']);
  readonly arrayVariables = new Set<string>();
  depth = 0;
}

/** A place in a script, or in a piece of it that bash reads a second time: a here-document, or backticks. */
export class Cursor {
  position = 0;
  inSubstitution = false;
  /** Here-documents whose text starts after the next line break, as the functions that scan them. */
  pendingDocuments: (() => void)[] = [];

  constructor(
    readonly text: string,
    readonly findings: Findings,
    /** Turns a position in `text` into one in the whole script. */
    readonly origin: (position: number) => number = (position) => position,
    readonly inBackticks = false,
  ) {}

  get done(): boolean {
    return this.position >= this.text.length;
  }

  get char(): string {
    return this.text.charAt(this.position);
  }

  /** Moves past this text, or this sticky pattern, if it comes next, and gives it. */
  take(expected: string | RegExp): string | undefined {
    const found = this.peek(expected);
    this.position += found?.length ?? 0;
    return found;
  }

  peek(expected: string | RegExp): string | undefined {
    if (typeof expected === 'string') return this.text.startsWith(expected, this.position) ? expected : undefined;
    expected.lastIndex = this.position;
    return expected.exec(this.text)?.[0];
  }

  /** Moves past one character, and records it if it is a placeholder. */
  step(quoting: Quoting): Slot[] {
    const position = this.position++;
    if (this.text[position] !== mark) return [];
    const slot: Slot = { quoting };
    this.findings.slots.set(this.origin(position), slot);
    return [slot];
  }

  rewrite(start: number, end: number, text: string): void {
    for (let at = start; at < end; at++) this.findings.rewrites.set(this.origin(at), at === start ? text : '');
  }

  /** Scans something inside something else. Past any depth that people write it gives up, before the stack does. */
  nested<Result>(scan: () => Result): Result {
    if (++this.findings.depth > 200) throw new NestedTooDeeply();
    const result = scan();
    this.findings.depth--;
    return result;
  }
}

export class NestedTooDeeply extends Error {}

export function requireIntegers(slots: readonly Slot[]): Slot[] {
  for (const slot of slots) slot.integer = true;
  return [...slots];
}

export function refuse(slots: readonly Slot[], place: string): Slot[] {
  for (const slot of slots) slot.refusal ??= place;
  return [...slots];
}
