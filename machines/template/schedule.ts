import { Cron } from 'croner';
import { messageOf } from '../errors.ts';
import { parseCron } from './cron.ts';
import { show } from './wording.ts';

/** A cron expression names no year, so one that has an instant after this date has one after any date. */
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
    const next = parseCron(schedule, 'UTC')(reference.getTime());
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
