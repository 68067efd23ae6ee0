import type { TriggerConfig } from '../trigger.ts';
import { checkTriggerFields } from './before-run.ts';
import { readFields, readList } from './fields.ts';
import type { PipelineTrigger, TriggerFields } from './model.ts';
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
  const earlier = { ids: new Set<string>(), byType: new Map<string, Entry>() };
  return readList(template, 'on', report).flatMap((written, index) => {
    const entry = readEntry(written, index, knownEvents, report);
    if (!entry) return [];
    const { type, id } = entry;
    const problem =
      id !== undefined && earlier.ids.has(id)
        ? `has the id ${show(id)}, as an earlier entry does. Give each its own.`
        : secondEntryProblem(entry, earlier.byType.get(type));
    if (problem) report.error('bad-trigger', `on[${index}] ${problem}`, written);
    if (id !== undefined) earlier.ids.add(id);
    earlier.byType.set(type, entry);
    return [entry.trigger];
  });
}

interface Entry {
  type: string;
  id?: string;
  trigger: PipelineTrigger;
}

function secondEntryProblem({ type, id }: Entry, earlier: Entry | undefined): string | undefined {
  if (!earlier) return undefined;
  const second = `is a second ${show(type)} trigger.`;
  if (type === 'manual') return `${second} A start by hand names no entry, so a template has at most one.`;
  return id === undefined || earlier.id === undefined ? `${second} Give each entry of this type an "id".` : undefined;
}

function readEntry(written: Written, index: number, knownEvents: readonly string[], report: Report): Entry | undefined {
  const { value } = written;
  if (value === 'manual' || value === 'webhook') return { type: value, trigger: value };
  const [type, ...others] = types.filter((key) => isGiven(at(written, key)));
  if (type === undefined || others.length > 0) {
    const allowed = `"manual", "webhook", or an object with one of ${listOf(types, 'and')}`;
    report.error('schema', `on[${index}] must be ${allowed}, not ${show(value)}.${hintFor(written)}`, written);
    return undefined;
  }
  const fields: TriggerConfig & TriggerFields = readFields(triggerSchemas[type], written, ['on', index], report);
  const { id, event, schedule, timezone } = fields;
  checkTriggerFields(type, fields, written, `on[${index}]`, report);
  const refuse = (key: string, problem: string): void =>
    report.error('schema', `on[${index}].${key} ${problem}`, at(written, key));

  const problem = typeof schedule === 'string' && scheduleProblem(schedule);
  if (problem) refuse('schedule', problem);
  if (typeof timezone === 'string' && !isTimeZone(timezone)) {
    const hint = didYouMean(timezone, Intl.supportedValuesOf('timeZone'));
    refuse('timezone', `must be a time zone such as "Europe/Paris", not ${show(timezone)}.${hint}`);
  }
  if (type !== 'event') return { type, id, trigger: fields as PipelineTrigger };
  if (typeof event !== 'string') return undefined;
  if (startTypes.includes(event)) refuse('event', `cannot be ${show(event)}, which is a type of trigger of its own.`);
  warnOfUnknownEvent(event, at(written, 'event'), knownEvents, report);
  return { type: event, id, trigger: fields as PipelineTrigger };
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
