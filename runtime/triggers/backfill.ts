// Starts the runs that a template's schedules planned for a time in the past.
import { listRunHeads } from '../../db/run-search.ts';
import { findTriggersOf, type TriggerRow } from '../../db/triggers.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { BackfilledInstant } from '../../machines/trigger.ts';
import { triggerInput } from '../../machines/trigger-input.ts';
import { findByIdempotencyKey, type StartParts, startRun } from '../start.ts';
import { scheduleOf, type Tick, tickKey, tickOf } from './schedule.ts';

const maxInstants = 1000;

export interface BackfillRequest {
  workspace: string;
  templateId: string;
  from: Date;
  to: Date;
  actor?: string;
}

/** Goes through the instants from `from` to `to`, both included, oldest first. */
export async function backfill(parts: StartParts, request: BackfillRequest): Promise<BackfilledInstant[]> {
  const { workspace, templateId, from, to } = request;
  if (from > to) throw new RunchartError('invalid-input', '"from" is later than "to"');
  if (to.getTime() > parts.settings.clock.now()) {
    throw new RunchartError(
      'invalid-input',
      `"to" is in the future (${to.toISOString()}), which is left to the schedule`,
    );
  }
  await parts.catalog.head(workspace, templateId);
  const triggers = await findTriggersOf(parts.database.orm, workspace, templateId);
  const schedules = triggers.filter(({ type, enabled }) => type === 'schedule' && enabled);
  if (schedules.length === 0) {
    throw new RunchartError('invalid-input', `The template "${templateId}" has no schedule that is turned on`);
  }
  const interval = schedules.find(({ config }) => config.schedule?.startsWith('every:'));
  if (interval) {
    const message = `"${interval.config.schedule}" counts from when it was last turned on, so its past instants are not known. Backfill needs a cron schedule`;
    throw new RunchartError('invalid-input', message);
  }
  const planned = schedules.flatMap((trigger) => instantsOf(trigger, request).map((time) => ({ trigger, time })));
  if (planned.length > maxInstants) {
    throw new RunchartError('limit', `This range has more than ${maxInstants} planned instants. Backfill it in parts`);
  }
  const instants: BackfilledInstant[] = [];
  for (const { trigger, time } of planned.sort((a, b) => a.time - b.time)) {
    const tick = tickOf(trigger.id, time);
    instants.push({
      plannedAt: tick.planned_at,
      triggerId: trigger.id,
      ...(await start(parts, request, trigger, tick).catch(asRefused)),
    });
  }
  return instants;
}

/** Gives one instant more than the limit at most. */
function instantsOf({ config }: TriggerRow, { from, to }: BackfillRequest): number[] {
  const schedule = scheduleOf(config);
  const instants: number[] = [];
  let time = schedule.after(Math.ceil(from.getTime() / 1000) * 1000 - 1000);
  for (; time !== undefined && time <= to.getTime() && instants.length <= maxInstants; time = schedule.after(time)) {
    instants.push(time);
  }
  return instants;
}

async function start(
  parts: StartParts,
  { workspace, templateId, actor }: BackfillRequest,
  { config }: TriggerRow,
  tick: Tick,
): Promise<Pick<BackfilledInstant, 'outcome' | 'runId' | 'reason'>> {
  // A run that version 0.1.0 started has no tick's key, and is known by its input.
  const withInput = await listRunHeads(parts.database.orm, workspace, { templateId, input: { ...tick }, limit: 10 });
  const earlier = withInput.find(({ lineage }) => lineage.delivery !== undefined);
  if (earlier) return { outcome: 'exists', runId: earlier.id, reason: null };

  const input = triggerInput(config, { ...tick }, parts.settings.limits);
  if (!input) return { outcome: 'skipped', runId: null, reason: `The trigger's "if" is false: ${config.if}` };
  const idempotencyKey = tickKey(tick);
  const origin = { eventType: 'schedule', depth: 0 };
  const { run, duplicate } = await startRun(parts, workspace, templateId, { input, idempotencyKey, actor }, origin);
  const runId = run.identity.id;
  if (!duplicate) return { outcome: 'started', runId, reason: null };
  return runId === (await findByIdempotencyKey(parts, workspace, templateId, idempotencyKey))
    ? { outcome: 'exists', runId, reason: null }
    : { outcome: 'refused', runId: null, reason: `The run ${runId} has the same concurrency key, and is unfinished` };
}

/** An instant that cannot be started is reported, so that the caller still hears of those that were. */
function asRefused(error: unknown): Pick<BackfilledInstant, 'outcome' | 'runId' | 'reason'> {
  if (!(error instanceof RunchartError) || ['engine-closed', 'database-unavailable'].includes(error.code)) throw error;
  return { outcome: 'refused', runId: null, reason: error.message };
}
