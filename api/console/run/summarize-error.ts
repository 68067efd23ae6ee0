import { plainText } from '../ui/terminal-text.ts';

/** The engine's own words end with this, and the end of the program's output follows. */
const ownWords = /^.*?(?:exited with code \d+|was killed by \w+):/;
/** Node and npm print these lines after the cause. */
const trailer = /^(?:Node\.js v\d|\(Use `node |npm (?:error|ERR!) A complete log )/;
/** The test runners of Node, Jest and Vitest print these lines after their count of failures. */
const testTrailer =
  /^(?:[#ℹ] (?:cancelled|skipped|todo|duration_ms) \d|(?:Snapshots|Time): +\d|Ran all test suites| +(?:Start at|Duration) +\d)/;
const stackFrame = /^\s+at \S/;
const errorHeading = /^\s*(?:Uncaught )?[\w.$]*(?:Error|Exception)\b/;
const maxPartLength = 200;

/** Shortens an error to one line of plain text, which keeps what most likely gives the cause. */
export function summarizeError(error: string): string {
  const own = ownWords.exec(error)?.[0];
  const lines = plainText(error.slice(own?.length ?? 0))
    .split('\n')
    .filter((line) => line.trim() !== '');
  const lead = own === undefined ? (lines[0] ?? '') : plainText(own);
  const cause = causeIn(lines.filter((line) => !trailer.test(line) && !testTrailer.test(line)))?.trim() ?? '';
  if (own === undefined && (cause === '' || cause === lead.trim())) return lead.slice(0, 2 * maxPartLength);
  return `${lead.slice(0, maxPartLength)} ${lines.length > 1 ? '… ' : ''}${cause.slice(0, maxPartLength)}`.trim();
}

/** The cause is the last line, unless the output ends with a stack, whose message comes before it. */
function causeIn(lines: string[]): string | undefined {
  // A stack's frames, and the error's properties after them, are indented up to a closing brace.
  const start = lines.findLastIndex((line) => !/^(?:\s|\}$)/.test(line));
  const firstFrame = lines.findIndex((line, index) => index > start && stackFrame.test(line));
  if (firstFrame < 0) return lines.at(-1);
  const before = lines.slice(0, firstFrame);
  return before.findLast((line) => errorHeading.test(line)) ?? before.at(-1);
}
