import { UsageError } from './exit.ts';

/** Values stay text here. The engine converts those that the template declares. */
export function parseInputs(pairs: string[]): Record<string, string> {
  const input = new Map<string, string>();
  for (const pair of pairs) {
    const split = pair.indexOf('=');
    if (split < 1) throw new UsageError(`An input is written as key=value, and "${pair}" is not`);
    const key = pair.slice(0, split);
    if (input.has(key)) throw new UsageError(`The input "${key}" is given twice`);
    input.set(key, pair.slice(split + 1));
  }
  return Object.fromEntries(input);
}
