import { Cron, CronPattern } from 'croner';

/** Gives the first instant after a time, in milliseconds, or undefined if there is none. */
export type NextInstant = (time: number) => number | undefined;

const dayMs = 24 * 3_600_000;
/** The highest value of each field: minute, hour, day of the month, month and day of the week. */
const fieldMaxima = [59, 23, 31, 12, 6];
const fullNames =
  /\b(january|february|march|april|june|july|august|september|october|november|december|(sun|mon|tues|wednes|thurs|fri|satur)day)\b/gi;

/** Reads five fields or a nickname such as `@daily` by the rules of Vixie cron. It throws if they cannot be read. */
export function parseCron(expression: string, timezone: string): NextInstant {
  const fields = expression.trim().split(/\s+/).map(normalizeField);
  const pattern = fields.join(' ');
  const [minute, hour, dayOfMonth, , dayOfWeek] = fields;
  // `Cron` alone would also accept a date, and run once.
  new CronPattern(pattern, undefined, { mode: '5-part' });

  const inZone = (zone: string): NextInstant => {
    // A day must fit both day fields if either starts with a star. Otherwise one of them is enough.
    const domAndDow = [dayOfMonth, dayOfWeek].some(startsWithStar);
    const cron = new Cron(pattern, { mode: '5-part', timezone: zone, domAndDow });
    return (time) => cron.nextRun(new Date(time))?.getTime();
  };
  const hasFixedTimes = ![minute, hour].some(startsWithStar) && pattern.toLowerCase() !== '@hourly';
  return hasFixedTimes ? oncePerLocalTime(inZone('UTC'), timezone) : inZone(timezone);
}

const startsWithStar = (field = ''): boolean => /^[*?]/.test(field);

/** Rewrites the forms that Croner refuses: `Monday` becomes `Mon`, and the minutes `5/15` become `5-59/15`. */
function normalizeField(field: string, index: number): string {
  return field
    .replace(fullNames, (name) => name.slice(0, 3))
    .replace(/(?<=^|,)(\w+)\//g, (_, start) => `${index === 4 && start === '7' ? 0 : start}-${fieldMaxima[index]}/`);
}

/**
 * A job with fixed times runs once for each of them when the clocks change. If its time is skipped, it runs at the
 * change. If its time comes twice, it runs the first time. `nextLocal` works on local times, written as if in UTC.
 */
function oncePerLocalTime(nextLocal: NextInstant, timeZone: string): NextInstant {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (time: number): number => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === '+' ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  };
  const firstInstantReaching = (local: number): number => {
    let time = local - Math.max(offsetAt(local - dayMs), offsetAt(local + dayMs));
    while (time + offsetAt(time) < local) time += 60_000;
    return time;
  };
  return (time) => {
    for (let local = nextLocal(time + offsetAt(time)); local !== undefined; local = nextLocal(local)) {
      const instant = firstInstantReaching(local);
      if (instant > time) return instant;
    }
    return undefined;
  };
}
