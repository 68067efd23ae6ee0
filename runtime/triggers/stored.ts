// Keeps the stored triggers in step with their templates and switches. Call these in a transaction.
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { v7 as timeOrderedId } from 'uuid';
import type { Orm } from '../../db/database.ts';
import { deleteTrigger, lockTrigger, lockTriggersOf, saveTrigger, type TriggerRow } from '../../db/triggers.ts';
import { messageOf, noSuch, RunchartError } from '../../machines/errors.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { prepareInput } from '../../machines/template/inputs.ts';
import type { Issue } from '../../machines/template/issue.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import { splitTrigger, type TriggerConfig } from '../../machines/trigger.ts';
import { triggerInput } from '../../machines/trigger-input.ts';
import { isRunId } from '../names.ts';
import { scheduleOf } from './schedule.ts';

export function newToken(): string {
  return randomBytes(32).toString('hex');
}

interface NewTriggers {
  /** This says whether a new schedule is enabled. By default it is, like any other new trigger. */
  scheduleOn?: boolean;
}

/** Stores the template's triggers, deletes those that it no longer has, and gives a warning for each that cannot run. */
export async function saveTriggers(
  orm: Orm,
  workspace: string,
  definition: PipelineDefinition,
  now: number,
  options: NewTriggers = {},
): Promise<Issue[]> {
  const former = await lockTriggersOf(orm, workspace, definition.id);
  const rows = triggerRows(workspace, definition, former, now, options);
  for (const row of rows) await saveTrigger(orm, row);
  for (const row of former) if (!rows.some(({ id }) => id === row.id)) await deleteTrigger(orm, row);
  return rows.flatMap(({ problem }) => (problem ? { severity: 'warning', code: 'bad-trigger', message: problem } : []));
}

/** Gives a row for each entry of `on`. An entry that the template had before keeps its trigger's id, token and switch. */
export function triggerRows(
  workspace: string,
  definition: PipelineDefinition,
  former: readonly TriggerRow[],
  now: number,
  { scheduleOn = true }: NewTriggers,
): TriggerRow[] {
  const entries = definition.on.map(splitTrigger);
  const formerRows = new Map(former.map((row) => [entryOf(row, entries, former), row]));
  return entries.map((entry) => {
    const { type, config } = entry;
    const before = formerRows.get(entry);
    const problem = type === 'schedule' ? missingInputs(definition, config) : null;
    const sameTimes = before?.config.schedule === config.schedule && before?.config.timezone === config.timezone;
    const row = {
      workspace,
      templateId: definition.id,
      type,
      entryId: config.entryId ?? null,
      config,
      problem,
      id: before?.id ?? timeOrderedId(),
      enabled: before?.enabled ?? (type !== 'schedule' || scheduleOn),
      token: before?.token ?? (type === 'webhook' ? newToken() : null),
      nextRunAt: (sameTimes && before?.nextRunAt) || null,
    };
    return withNextRun(row, now);
  });
}

type Entry = ReturnType<typeof splitTrigger>;

/**
 * Finds the entry that a stored trigger stands for now. An entry gains an id when a second of its type is added, so a
 * trigger with no id goes to the new entry that is otherwise unchanged, or else to the first new entry of its type.
 */
function entryOf(row: TriggerRow, entries: readonly Entry[], former: readonly TriggerRow[]): Entry | undefined {
  const isFor = ({ type, entryId }: TriggerRow, entry: Entry): boolean =>
    type === entry.type && entryId === (entry.config.entryId ?? null);
  const same = entries.find((entry) => isFor(row, entry));
  if (same || row.entryId !== null) return same;
  const added = entries.filter((entry) => entry.type === row.type && !former.some((each) => isFor(each, entry)));
  return added.find(({ config: { entryId, ...config } }) => isDeepStrictEqual(config, row.config)) ?? added[0];
}

export async function deleteTriggers(orm: Orm, workspace: string, templateId: string): Promise<void> {
  for (const row of await lockTriggersOf(orm, workspace, templateId)) await deleteTrigger(orm, row);
}

/** Call this when a template is enabled again, so that the ticks it missed while disabled are not caught up. */
export async function restartSchedule(orm: Orm, workspace: string, templateId: string, now: number): Promise<void> {
  for (const row of await lockTriggersOf(orm, workspace, templateId)) {
    if (row.type === 'schedule') await saveTrigger(orm, withNextRun({ ...row, nextRunAt: null }, now));
  }
}

export async function switchTrigger(
  orm: Orm,
  key: { workspace: string; id: string },
  enabled: boolean,
  now: number,
): Promise<TriggerRow> {
  const before = isRunId(key.id) ? await lockTrigger(orm, key) : undefined;
  if (!before) throw noSuch('trigger', key.id);
  if (enabled && before.problem) throw new RunchartError('invalid-input', before.problem);
  const row = withNextRun({ ...before, enabled }, now);
  await saveTrigger(orm, row);
  return row;
}

/** An enabled schedule keeps its next instant or gets one. A disabled one has none, so it misses no ticks. */
function withNextRun(row: TriggerRow, now: number): TriggerRow {
  if (row.type !== 'schedule' || !row.enabled || row.problem) return { ...row, nextRunAt: null };
  const next = row.nextRunAt ?? scheduleOf(row.config).after(now);
  return { ...row, nextRunAt: next === undefined ? null : new Date(next) };
}

function missingInputs(definition: PipelineDefinition, config: TriggerConfig): string | null {
  try {
    const tick = { trigger_id: timeOrderedId(), planned_at: new Date(0).toISOString() };
    prepareInput(definition, triggerInput({ input: config.input, with: config.with }, tick, defaultLimits) ?? {});
    return null;
  } catch (error) {
    return `The schedule stays off until its "input" supplies what the template needs. ${messageOf(error)}`;
  }
}
