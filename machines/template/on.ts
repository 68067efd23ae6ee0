import type { TriggerConfig } from '../trigger.ts';
import { readFields, readList } from './fields.ts';
import type { PipelineTrigger } from './model.ts';
import type { Report } from './report.ts';
import { isTimeZone, scheduleProblem } from './schedule.ts';
import { triggerSchemas } from './schema.ts';
import { didYouMean, listOf, nearMiss, show } from './wording.ts';
import { at, isGiven, membersOf, type Written } from './written.ts';

/** A run that no event started has one of these as its event type. */
export const startTypes: readonly string[] = ['manual', 'schedule', 'webhook'];

const types = Object.keys(triggerSchemas) as (keyof typeof triggerSchemas)[];

/** Reads the `on` list, which says what starts the template's runs. */
export function readOn(template: Written, knownEvents: readonly string[], report: Report): PipelineTrigger[] {
  if (!isGiven(at(template, 'on'))) return ['manual'];
  const seen = new Set<string>();
  return readList(template, 'on', report).flatMap((written, index) => {
    const entry = readEntry(written, index, knownEvents, report);
    if (!entry) return [];
    if (seen.has(entry.type)) {
      const message = `on[${index}] is a second ${show(entry.type)} trigger. A template has at most one of each type.`;
      report.error('bad-trigger', message, written);
    }
    seen.add(entry.type);
    return [entry.trigger];
  });
}

function readEntry(
  written: Written,
  index: number,
  knownEvents: readonly string[],
  report: Report,
): { type: string; trigger: PipelineTrigger } | undefined {
  const { value } = written;
  if (value === 'manual' || value === 'webhook') return { type: value, trigger: value };
  const [type, ...others] = types.filter((key) => isGiven(at(written, key)));
  if (type === undefined || others.length > 0) {
    const allowed = `"manual", "webhook", or an object with one of ${listOf(types, 'and')}`;
    report.error('schema', `on[${index}] must be ${allowed}, not ${show(value)}.${hintFor(written)}`, written);
    return undefined;
  }
  const fields: TriggerConfig = readFields(triggerSchemas[type], written, ['on', index], report);
  const { event, schedule, timezone } = fields;
  const refuse = (key: string, problem: string): void =>
    report.error('schema', `on[${index}].${key} ${problem}`, at(written, key));

  const problem = typeof schedule === 'string' && scheduleProblem(schedule);
  if (problem) refuse('schedule', problem);
  if (typeof timezone === 'string' && !isTimeZone(timezone)) {
    const hint = didYouMean(timezone, Intl.supportedValuesOf('timeZone'));
    refuse('timezone', `must be a time zone such as "Europe/Paris", not ${show(timezone)}.${hint}`);
  }
  if (type !== 'event') return { type, trigger: fields as PipelineTrigger };
  if (typeof event !== 'string') return undefined;
  if (startTypes.includes(event)) refuse('event', `cannot be ${show(event)}, which is a type of trigger of its own.`);
  warnOfUnknownEvent(event, at(written, 'event'), knownEvents, report);
  return { type: event, trigger: fields as PipelineTrigger };
}

function hintFor(written: Written): string {
  const { value } = written;
  if (typeof value !== 'string') {
    const hints = membersOf(written).map(([key]) =>
      key === 'cron' ? ' Did you mean "schedule"?' : didYouMean(key, types),
    );
    return hints.find(Boolean) ?? '';
  }
  if (value === 'schedule') return ' Write it as { schedule: "0 9 * * MON" }.';
  return didYouMean(value, ['manual', 'webhook']) || ` An event is written { event: ${show(value)} }.`;
}

/** Warns of an event name that looks like a misspelling of a known one. Any other name is a valid custom event. */
export function warnOfUnknownEvent(event: string, place: Written, known: readonly string[], report: Report): void {
  const meant = known.includes(event) ? undefined : nearMiss(event, known);
  if (meant === undefined) return;
  const message = `${show(event)} is not a known event, so it counts as a custom one. Did you mean ${show(meant)}?`;
  report.warn('unknown-event', message, place);
}
