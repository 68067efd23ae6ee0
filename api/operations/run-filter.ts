// What a search for runs can ask for.
import { z } from 'zod';
import type { RunQuery } from '../../db/run-search.ts';
import { isObject } from '../../machines/json.ts';
import { runStatuses, waitKinds } from '../../machines/run.ts';
import { duration } from '../../machines/template/duration.ts';
import { isName, isRunId } from '../../runtime/names.ts';

const maxInputKeys = 20;
const isoTime = z.union([
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
  z.iso.date(),
]);
const age = duration(z.number().max(100 * 365 * 86_400_000));

/** A time must name its zone, because the caller and the server may be in different ones. A date means midnight in UTC. */
export const timeField = z
  .custom<Date | string>(
    (value) => z.date().safeParse(value).success || isoTime.safeParse(value).success || ageOf(value) !== undefined,
    'Expected a time such as 2030-01-31T09:00Z, a date such as 2030-01-31, or an age such as 2d',
  )
  .meta({ type: 'string' });

function ageOf(value: unknown): number | undefined {
  return typeof value === 'string' && /[a-z]$/.test(value) ? age.safeParse(value).data : undefined;
}

export function timeOf(value: Date | string, now: number): Date {
  const ageMs = ageOf(value);
  return new Date(ageMs === undefined ? value : now - ageMs);
}

/** As the end of a range, a date that has begun stands for all of that day up to now. */
export function endOf(value: Date | string, now: number): Date {
  const time = timeOf(value, now);
  const isPastDate = z.iso.date().safeParse(value).success && time.getTime() <= now;
  return isPastDate ? new Date(Math.min(time.getTime() + 86_400_000 - 1, now)) : time;
}

function isInputFilter(value: unknown): boolean {
  const values = isObject(value) ? Object.values(value) : undefined;
  const isScalar = (each: unknown): boolean => ['string', 'boolean'].includes(typeof each) || Number.isFinite(each);
  return values !== undefined && values.length <= maxInputKeys && values.every(isScalar);
}

export const runFilter = z.strictObject({
  templateId: z.string().refine(isName, "Expected a template's id").optional(),
  status: z.enum(runStatuses).optional(),
  waitingFor: z.enum(waitKinds).optional(),
  parentPipelineRunId: z.string().refine(isRunId, "Expected a run's id").optional(),
  input: z
    .custom<RunQuery['input']>(
      isInputFilter,
      `Expected an object of at most ${maxInputKeys} texts, numbers or booleans`,
    )
    .meta({ type: 'object', description: 'Top-level keys of the input with their values, as a JSON object' })
    .optional(),
  since: timeField.optional().describe('Only runs started at or after this time, or age such as `2d`'),
  until: timeField.optional().describe('Only runs started before this time or age'),
  startedBy: z.string().refine(isName, 'Expected a name').optional(),
});

export function queryOf(filter: z.output<typeof runFilter>, now: number): Omit<RunQuery, 'limit'> {
  const { parentPipelineRunId, since, until, ...rest } = filter;
  return {
    ...rest,
    parentId: parentPipelineRunId,
    since: since === undefined ? undefined : timeOf(since, now),
    until: until === undefined ? undefined : timeOf(until, now),
  };
}
