import type { Orm } from '../../db/database.ts';
import { addDelivery, type DeliveryRow } from '../../db/deliveries.ts';
import { sendMessages } from '../../db/inbox.ts';
import { takeFromOutbox } from '../../db/outbox.ts';
import { findLineage } from '../../db/runs.ts';
import { findListeners, type LiveTrigger } from '../../db/triggers.ts';
import { findWaiters } from '../../db/waits.ts';
import type { OutsideEvent } from '../../machines/chart/wait.ts';
import { type Match, matches } from '../../machines/lookup.ts';
import type { Change, GivenEvent } from '../contract/plugin.ts';
import type { Signal } from '../core/messages.ts';
import { isRunId } from '../names.ts';
import type { StartParts } from '../start.ts';
import { eventDelivery } from '../triggers/delivery.ts';
import { dispatch } from '../triggers/dispatch.ts';
import { checkEvent } from './check.ts';

interface Audience {
  waiters: { runId: string; step: number; since: number; match: Match | null }[];
  triggers: LiveTrigger[];
}

/** What publishing writes. Once that is committed the event is safe, and any node can act on it. */
interface Effects {
  notes: { runId: string; message: Signal }[];
  deliveries: DeliveryRow[];
}

/**
 * Resumes the steps that wait for this event, and starts the templates that it triggers, at this depth of a chain.
 * It is not kept for those that come later.
 */
export async function publishEvent(
  parts: StartParts,
  workspace: string,
  given: GivenEvent,
  depth = 0,
): Promise<{ runIds: string[] }> {
  const { database, settings } = parts;
  const event = checkEvent(settings, workspace, given);
  // A built-in template may be listening.
  if (settings.plugins.events.has(event.type)) await parts.catalog.seeder.seed(workspace);
  const effects = effectsOf(parts, event, await audienceOf(database.orm, workspace, event), depth);
  if (effects.notes.length + effects.deliveries.length > 0) {
    await database.transaction((orm) => store(orm, workspace, effects));
  }
  return { runIds: await act(parts, workspace, effects) };
}

/** A transaction in which events can be published. They act once it is committed. */
export async function changeAndPublish<Result>(
  parts: StartParts,
  workspace: string,
  work: (change: Pick<Change, 'orm' | 'publish'>) => Promise<Result>,
): Promise<Result> {
  const published: Effects[] = [];
  const result = await parts.database.transaction((orm) =>
    work({
      orm,
      async publish(given, { runId } = {}) {
        const event = checkEvent(parts.settings, workspace, given);
        await parts.catalog.seeder.seedWithin(orm, workspace);
        const cause = isRunId(runId) ? await findLineage(orm, { workspace, id: runId }) : undefined;
        const effects = effectsOf(parts, event, await audienceOf(orm, workspace, event), cause ? cause.depth + 1 : 0);
        await store(orm, workspace, effects);
        published.push(effects);
      },
    }),
  );
  if (published.length > 0) parts.catalog.seeder.committed(workspace);
  for (const effects of published) await act(parts, workspace, effects);
  return result;
}

/** Publishes the events that the ends of runs have left, and leaves their deliveries pending. Gives whether there were any. */
export async function publishOutbox(parts: StartParts, limit: number): Promise<boolean> {
  const told = await parts.database.transaction(async (orm) => {
    const runs = [];
    for (const { workspace, type, templateId, depth, data, waiters } of await takeFromOutbox(orm, limit)) {
      const audience = {
        waiters: (waiters ?? []).map((waiter) => ({ ...waiter, match: JSON.parse(waiter.match ?? 'null') })),
        triggers: (await findListeners(orm, workspace, type)).filter((each) => each.templateId !== templateId),
      };
      const effects = effectsOf(parts, { type, data }, audience, depth + 1);
      await store(orm, workspace, effects);
      runs.push(effects.notes.map(({ runId }) => ({ workspace, id: runId })));
    }
    return runs;
  });
  for (const run of told.flat()) void parts.actors.wake(run);
  return told.length > 0;
}

async function audienceOf(orm: Orm, workspace: string, { type }: OutsideEvent): Promise<Audience> {
  const [waiters, triggers] = await Promise.all([
    findWaiters(orm, workspace, 'event', type),
    findListeners(orm, workspace, type),
  ]);
  return { waiters, triggers };
}

function effectsOf(
  { settings }: StartParts,
  event: OutsideEvent,
  { waiters, triggers }: Audience,
  depth: number,
): Effects {
  return {
    notes: waiters
      .filter(({ match }) => matches(match ?? undefined, event.data))
      .map(({ runId, step, since }) => ({ runId, message: { type: 'published', step, since, event } })),
    deliveries: triggers.map((trigger) => eventDelivery(settings, trigger, { data: event.data }, depth)),
  };
}

async function store(orm: Orm, workspace: string, { notes, deliveries }: Effects): Promise<void> {
  await sendMessages(orm, workspace, notes);
  for (const delivery of deliveries) await addDelivery(orm, delivery);
}

/** Gives the runs that it started. It never rejects: what is left undone, the poll finds. */
async function act(parts: StartParts, workspace: string, { notes, deliveries }: Effects): Promise<string[]> {
  const waiting = notes.map(({ runId }) => runId);
  const [settled] = await Promise.all([
    Promise.all(deliveries.map((delivery) => dispatch(parts, delivery))),
    parts.actors.catchUp(workspace, waiting),
  ]);
  return settled.flatMap(({ runId }) => runId ?? []);
}
