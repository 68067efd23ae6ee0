/**
 * Shortens an error to one line. A long error ends with a script's output, whose last line most likely gives the cause.
 */
export function summarizeError(error: string): string {
  const [first = '', ...rest] = error.split('\n').filter((line) => line.trim() !== '');
  const last = rest.at(-1)?.trim();
  if (last === undefined) return first.slice(0, 400);
  const lead = first.match(/^.*?exited with code \d+:/)?.[0] ?? first;
  return `${lead.slice(0, 200)} … ${last.slice(0, 200)}`;
}
