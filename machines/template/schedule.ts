import { Cron, CronPattern } from 'croner';
import { messageOf } from '../errors.ts';
import { show } from './wording.ts';

/** Any instant would do: a cron expression names no year, so what comes after this one comes after any. */
const reference = new Date('2024-01-01T00:00:00Z');
const maxSeconds = 2 ** 31 - 1;

/** What is wrong with a cron expression or an `every:<seconds>`, if anything. */
export function scheduleProblem(schedule: string): string | undefined {
  if (/^every/i.test(schedule)) {
    const seconds = Number(/^every:(\d+)$/.exec(schedule)?.[1]);
    if (seconds >= 1 && seconds <= maxSeconds) return undefined;
    return `${show(schedule)} must be "every:" and then a whole number of seconds from 1 to ${maxSeconds}, such as "every:300".`;
  }
  try {
    // Alone, `Cron` would also take a date, and run once.
    new CronPattern(schedule, undefined, { mode: '5-part' });
    const next = new Cron(schedule, { mode: '5-part', timezone: 'UTC' }).nextRun(reference);
    return next ? undefined : `${show(schedule)} names a date that never comes.`;
  } catch (error) {
    const reason = messageOf(error).replace(/^Cron\w+: |\.$/g, '');
    return `${show(schedule)} is not a five-field cron expression, such as "0 9 * * MON", or "every:<seconds>": ${reason}.`;
  }
}

export function isTimeZone(timezone: string): boolean {
  try {
    return new Cron('@daily', { timezone }).nextRun(reference) !== null;
  } catch {
    return false;
  }
}
