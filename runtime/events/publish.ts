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

/** A publication holds the rows that an event causes. Once they are committed the event is durable, and any node can act on it. */
interface Publication {
  signals: { runId: string; message: Signal }[];
  deliveries: DeliveryRow[];
}

/**
 * Resumes the steps that wait for this event, and starts the templates that it triggers, at this depth of a chain.
 * The event is not kept for steps that begin to wait later.
 */
export async function publishEvent(
  parts: StartParts,
  workspace: string,
  given: GivenEvent,
  depth = 0,
  actor?: string,
): Promise<{ runIds: string[] }> {
  const { database, settings } = parts;
  const event = checkEvent(settings, workspace, given);
  // A built-in template may be listening.
  if (settings.plugins.events.has(event.type)) await parts.catalog.seeder.seed(workspace);
  const publication = publicationOf(parts, event, await audienceOf(database.orm, workspace, event), depth, actor);
  if (publication.signals.length + publication.deliveries.length > 0) {
    await database.transaction((orm) => store(orm, workspace, publication));
  }
  return { runIds: await deliver(parts, workspace, publication) };
}

/** Runs `work` in a transaction in which it can publish events. They take effect once the transaction has committed. */
export async function changeAndPublish<Result>(
  parts: StartParts,
  workspace: string,
  work: (change: Pick<Change, 'orm' | 'publish'>) => Promise<Result>,
  actor?: string,
): Promise<Result> {
  const published: Publication[] = [];
  const result = await parts.database.transaction((orm) =>
    work({
      orm,
      async publish(given, { runId } = {}) {
        const event = checkEvent(parts.settings, workspace, given);
        await parts.catalog.seeder.seedWithin(orm, workspace);
        const cause = isRunId(runId) ? await findLineage(orm, { workspace, id: runId }) : undefined;
        const publication = publicationOf(
          parts,
          event,
          await audienceOf(orm, workspace, event),
          cause ? cause.depth + 1 : 0,
          actor,
        );
        await store(orm, workspace, publication);
        published.push(publication);
      },
    }),
  );
  if (published.length > 0) parts.catalog.seeder.committed(workspace);
  for (const publication of published) await deliver(parts, workspace, publication);
  return result;
}

/** Publishes the events that the ends of runs have left, and leaves their deliveries pending. Gives whether there were any. */
export async function publishOutbox(parts: StartParts, limit: number): Promise<boolean> {
  const recipients = await parts.database.transaction(async (orm) => {
    const runs = [];
    for (const { workspace, type, templateId, depth, data, waiters } of await takeFromOutbox(orm, limit)) {
      const audience = {
        waiters: (waiters ?? []).map((waiter) => ({ ...waiter, match: JSON.parse(waiter.match ?? 'null') })),
        triggers: (await findListeners(orm, workspace, type)).filter((each) => each.templateId !== templateId),
      };
      const publication = publicationOf(parts, { type, data }, audience, depth + 1);
      await store(orm, workspace, publication);
      runs.push(publication.signals.map(({ runId }) => ({ workspace, id: runId })));
    }
    return runs;
  });
  for (const run of recipients.flat()) void parts.actors.wake(run);
  return recipients.length > 0;
}

async function audienceOf(orm: Orm, workspace: string, { type }: OutsideEvent): Promise<Audience> {
  const [waiters, triggers] = await Promise.all([
    findWaiters(orm, workspace, 'event', type),
    findListeners(orm, workspace, type),
  ]);
  return { waiters, triggers };
}

function publicationOf(
  { settings }: StartParts,
  event: OutsideEvent,
  { waiters, triggers }: Audience,
  depth: number,
  actor?: string,
): Publication {
  return {
    signals: waiters
      .filter(({ match }) => matches(match ?? undefined, event.data))
      .map(({ runId, step, since }) => ({ runId, message: { type: 'published', step, since, event } })),
    deliveries: triggers.map((trigger) => eventDelivery(settings, trigger, { data: event.data, actor }, depth)),
  };
}

async function store(orm: Orm, workspace: string, { signals, deliveries }: Publication): Promise<void> {
  await sendMessages(orm, workspace, signals);
  for (const delivery of deliveries) await addDelivery(orm, delivery);
}

/** Wakes the waiting runs, and gives the ids of the runs that it starts. It never rejects, since the poll finishes the work. */
async function deliver(parts: StartParts, workspace: string, { signals, deliveries }: Publication): Promise<string[]> {
  const waiting = signals.map(({ runId }) => runId);
  const [settled] = await Promise.all([
    Promise.all(deliveries.map((delivery) => dispatch(parts, delivery))),
    parts.actors.catchUp(workspace, waiting),
  ]);
  return settled.flatMap(({ runId }) => runId ?? []);
}
