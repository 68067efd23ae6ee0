import { duration } from '../../machines/template/duration.ts';
import { drainMsSchema } from '../library/options.ts';
import { UsageError } from './exit.ts';

/** Reads `--drain`. A bare number other than 0 is refused, since people would mean seconds and templates milliseconds. */
export function drainMsOf(text: string | undefined): number {
  if (text === undefined || text === '0') return 0;
  const { data } = duration(drainMsSchema).safeParse(text);
  if (data === undefined) throw new UsageError('--drain must be a duration of at most 24d, such as 90s or 10m');
  return data;
}
