import type { Orm } from '../../db/database.ts';
import { sendMessages } from '../../db/inbox.ts';
import { findWaiters } from '../../db/waits.ts';
import { matches } from '../../machines/lookup.ts';
import type { Note } from '../actor/messages.ts';
import type { Change, GivenEvent } from '../contract/family.ts';
import type { Node } from '../node/node.ts';
import { catchUp } from '../outside.ts';
import { checkEvent } from './check.ts';

/** Resumes the steps that wait for this event. It is not kept for those that wait later. */
export async function publishEvent(node: Node, workspace: string, given: GivenEvent): Promise<{ runIds: string[] }> {
  await changeAndPublish(node, workspace, ({ publish }) => publish(given));
  return { runIds: [] };
}

/** A transaction in which events can be published. They act once it is committed. */
export async function changeAndPublish<Result>(
  node: Node,
  workspace: string,
  work: (change: Change) => Promise<Result>,
): Promise<Result> {
  const told: string[][] = [];
  const result = await node.database.transaction((orm) =>
    work({ orm, publish: async (given) => void told.push(await tellWaiters(node, orm, workspace, given)) }),
  );
  await catchUp(node, workspace, told.flat());
  return result;
}

async function tellWaiters(node: Node, orm: Orm, workspace: string, given: GivenEvent): Promise<string[]> {
  const event = checkEvent(node.settings, workspace, given);
  const notes = (await findWaiters(orm, workspace, 'event', event.type))
    .filter(({ match }) => matches(match ?? undefined, event.data))
    .map(({ runId, step, since }) => ({ runId, message: { type: 'published', step, since, event } satisfies Note }));
  await sendMessages(orm, workspace, notes);
  return notes.map(({ runId }) => runId);
}
