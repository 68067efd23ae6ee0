/** This character replaces each placeholder in the text that is scanned. A script that contains it is refused. */
export const placeholderMarker = '\0';

/** The quotes around a placeholder. `bare` means none, `double` includes here-documents, and `ansi` is `$'…'`. */
export type Quoting = 'bare' | 'double' | 'single' | 'ansi';

/** Describes the place in the script where one placeholder stands. */
export interface PlaceholderSite {
  /** `none` is for a place that bash reads before it expands variables, where an integer's digits are written out. */
  quoting: Quoting | 'none';
  /** Bash evaluates what stands here as arithmetic, in which text such as `a[$(command)]` would run. */
  integer?: boolean;
  /** The placeholder follows a `$` that is meant as a dollar sign. */
  afterDollar?: boolean;
  /** The placeholder is in the replacement of `${text/pattern/replacement}`. */
  inReplacement?: boolean;
  /** That expansion is within double quotes or a here-document, where old versions of bash read it differently. */
  inQuotedReplacement?: boolean;
  /** If no quoting can keep a value as data here, this describes the place for the error message. */
  unsafePlace?: string;
}

/** A token is an operator, a reserved word or a whole command, as it is written. */
export interface Token {
  position: number;
  text: string;
}

/** Commands contain words, and words contain commands. A word's scanner reaches those of commands through this. */
export interface CommandScanners {
  scanScript(cursor: Cursor): void;
  scanSubstitution(cursor: Cursor): void;
  skipSpace(cursor: Cursor): void;
}

/** All the cursors of one scan share this state. Its positions count from the start of the whole script. */
export class ScanState {
  readonly sites = new Map<number, PlaceholderSite>();
  /** Maps the position of a character to the text that must replace it. */
  readonly rewrites = new Map<number, string>();
  /** At these positions `((` turned out to open two subshells, so it is not tried as arithmetic again. */
  readonly subshells = new Set<number>();
  /** Bash evaluates a value that is assigned to one of these variables as arithmetic. */
  readonly integerVariables = new Set(['RANDOM', 'SRANDOM', 'SECONDS', 'OPTIND', 'HISTCMD']);
  readonly arrayVariables = new Set<string>();
  /** These are the tokens outside every subshell, substitution and `case`. */
  readonly topLevelTokens: Token[] = [];
  depth = 0;
  /** This is set if the scan cannot tell how bash will read the script, so that no placeholder in it is safe. */
  unsafePlace: string | undefined;

  constructor(readonly commands: CommandScanners) {}
}

/**
 * A cursor moves through a script, or through a part that bash reads a second time, such as a here-document or
 * backticks.
 */
export class Cursor {
  position = 0;
  inSubstitution = false;
  /** Each of these functions scans a here-document whose text starts after the next line break. */
  pendingDocuments: (() => void)[] = [];

  constructor(
    readonly text: string,
    readonly scanState: ScanState,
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

  /** If this text or sticky pattern comes next, moves past it and returns what matched. */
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
  step(quoting: Quoting): PlaceholderSite[] {
    const position = this.position++;
    if (this.text[position] !== placeholderMarker) return [];
    const site: PlaceholderSite = { quoting };
    this.scanState.sites.set(this.origin(position), site);
    return [site];
  }

  rewrite(start: number, end: number, text: string): void {
    for (let at = start; at < end; at++) this.scanState.rewrites.set(this.origin(at), at === start ? text : '');
  }

  /** Scans a nested construct. It throws at a depth that no real script reaches, so that the stack cannot overflow. */
  nested<Result>(scan: () => Result): Result {
    if (++this.scanState.depth > 200) throw new NestingTooDeepError();
    const result = scan();
    this.scanState.depth--;
    return result;
  }
}

export class NestingTooDeepError extends Error {}

export function requireIntegers(sites: readonly PlaceholderSite[]): PlaceholderSite[] {
  for (const site of sites) site.integer = true;
  return [...sites];
}

export function markUnsafe(sites: readonly PlaceholderSite[], place: string): PlaceholderSite[] {
  for (const site of sites) site.unsafePlace ??= place;
  return [...sites];
}
