import type { Orm } from '../../db/database.ts';
import { addDelivery, type DeliveryRow } from '../../db/deliveries.ts';
import { sendToWaiters } from '../../db/inbox.ts';
import { findLineage } from '../../db/runs.ts';
import { findListeners, type LiveTrigger } from '../../db/triggers.ts';
import { findWaiters } from '../../db/waits.ts';
import type { OutsideEvent } from '../../machines/chart/wait.ts';
import { byteSize } from '../../machines/json.ts';
import { type Match, matches } from '../../machines/lookup.ts';
import type { Change, GivenEvent } from '../contract/plugin.ts';
import { isRunId } from '../names.ts';
import type { StartParts } from '../start.ts';
import { eventDelivery } from '../triggers/delivery.ts';
import { dispatch } from '../triggers/dispatch.ts';
import { checkEvent } from './check.ts';

const maxStarting = { runs: 32, bytes: 4 * 2 ** 20 };

interface Audience {
  waiters: { runId: string; step: number; since: number; match: Match | null }[];
  triggers: LiveTrigger[];
}

/** A publication holds the rows that an event causes. Once they are committed the event is durable, and any node can act on it. */
interface Publication {
  event: OutsideEvent;
  waiters: Audience['waiters'];
  deliveries: DeliveryRow[];
}

/**
 * Resumes the steps that wait for this event, and starts the templates that it triggers, at this depth of a chain.
 * The event is not kept for steps that begin to wait later. A trigger accepts only the first event with a given `key`.
 */
export async function publishEvent(
  parts: StartParts,
  workspace: string,
  given: GivenEvent,
  depth = 0,
  actor?: string,
  key?: string,
): Promise<{ runIds: string[] }> {
  const { database, settings } = parts;
  const event = checkEvent(settings, workspace, given);
  // A built-in template may be listening.
  if (settings.plugins.events.has(event.type)) await parts.catalog.seeder.seed(workspace);
  const publication = publicationOf(parts, event, await audienceOf(database.orm, workspace, event), depth, actor, key);
  if (publication.waiters.length + publication.deliveries.length > 0) {
    publication.deliveries = await database.transaction((orm) => store(orm, workspace, publication));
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
  await parts.catalog.seeder.prepare(workspace);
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

async function audienceOf(orm: Orm, workspace: string, { type }: OutsideEvent): Promise<Audience> {
  const [waiters, triggers] = await Promise.all([
    findWaiters(orm, workspace, 'event', type),
    findListeners(orm, workspace, type),
  ]);
  return { waiters, triggers };
}

export function publicationOf(
  { settings }: StartParts,
  event: OutsideEvent,
  { waiters, triggers }: Audience,
  depth: number,
  actor?: string,
  key?: string,
): Publication {
  return {
    event,
    waiters: waiters.filter(({ match }) => matches(match ?? undefined, event.data)),
    deliveries: triggers.map((trigger) => eventDelivery(settings, trigger, { data: event.data, actor, key }, depth)),
  };
}

/** Gives the deliveries that were added, which are those whose keys are new. */
export async function store(
  orm: Orm,
  workspace: string,
  { event, waiters, deliveries }: Publication,
): Promise<DeliveryRow[]> {
  await sendToWaiters(orm, workspace, event, waiters);
  const added: DeliveryRow[] = [];
  for (const delivery of deliveries) if (await addDelivery(orm, delivery)) added.push(delivery);
  return added;
}

/** Wakes the waiting runs, and gives the ids of the runs that it starts. It never rejects, since the poll finishes the work. */
async function deliver(parts: StartParts, workspace: string, publication: Publication): Promise<string[]> {
  const waiting = publication.waiters.map(({ runId }) => runId);
  const [runIds] = await Promise.all([startRuns(parts, publication), parts.actors.catchUp(workspace, waiting)]);
  return runIds;
}

/** Each run that is starting holds its own copy of the event, so only a batch of them start at a time. */
async function startRuns(parts: StartParts, { event, deliveries }: Publication): Promise<string[]> {
  if (deliveries.length === 0) return [];
  const size = Math.min(maxStarting.runs, Math.ceil(maxStarting.bytes / byteSize(event.data)));
  const runIds: string[] = [];
  for (let start = 0; start < deliveries.length; start += size) {
    const settled = await Promise.all(deliveries.slice(start, start + size).map((each) => dispatch(parts, each)));
    runIds.push(...settled.flatMap(({ runId }) => runId ?? []));
  }
  return runIds;
}
