import { parseCron } from '../../machines/template/cron.ts';
import type { TriggerConfig } from '../../machines/trigger.ts';

/** A schedule gives its planned instants, in milliseconds since 1970. */
export interface Schedule {
  /** Gives the first instant after this time. */
  after(time: number): number | undefined;
  /** Gives the last instant up to `now`. `planned` must be an instant that is no later than `now`. */
  latest(planned: number, now: number): number;
  /** Says whether this time is a planned instant. An instant that was stored under another version's rules may not be. */
  includes(time: number): boolean;
}

/** The data with which a schedule starts a run. */
export type Tick = { trigger_id: string; planned_at: string };

export function tickOf(triggerId: string, time: number): Tick {
  return { trigger_id: triggerId, planned_at: new Date(time).toISOString() };
}

/** The schedule and a backfill start an instant's run with this idempotency key, so that it is started once. */
export function tickKey({ trigger_id, planned_at }: Tick): string {
  return `tick ${trigger_id} ${planned_at}`;
}

export function scheduleOf({ schedule = '', timezone = 'UTC' }: TriggerConfig): Schedule {
  const seconds = /^every:(\d+)$/.exec(schedule)?.[1];
  return seconds === undefined ? cron(schedule, timezone) : every(Number(seconds) * 1000);
}

function every(period: number): Schedule {
  return {
    after: (time) => time + period,
    latest: (planned, now) => now - ((now - planned) % period),
    includes: () => true,
  };
}

function cron(pattern: string, timezone: string): Schedule {
  const after = parseCron(pattern, timezone);
  return {
    after,
    includes: (time) => after(time - 1000) === time,
    latest(planned, now) {
      // It looks back twice as far each time, because a year of downtime can be half a million instants.
      let latest = planned;
      for (let span = 60_000; latest === planned && now - span / 2 > planned; span *= 2) {
        for (let next = after(Math.max(now - span, planned)); next && next <= now; next = after(next)) latest = next;
      }
      return latest;
    },
  };
}
