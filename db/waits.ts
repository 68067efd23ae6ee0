import { and, count, eq } from 'drizzle-orm';
import type { Orm } from './database.ts';
import { waits } from './schema/waits.ts';

/** Finds the steps that wait for an event of this type, or for the task with this id. */
export function findWaiters(
  orm: Orm,
  workspace: string,
  kind: 'event' | 'task',
  name: string,
): Promise<(typeof waits.$inferSelect)[]> {
  return orm
    .select()
    .from(waits)
    .where(and(eq(waits.workspace, workspace), eq(waits.kind, kind), eq(waits.name, name)));
}

export async function countGateWaits(orm: Orm, workspace: string): Promise<number> {
  const [found] = await orm
    .select({ gates: count() })
    .from(waits)
    .where(and(eq(waits.workspace, workspace), eq(waits.kind, 'answer')));
  return found?.gates ?? 0;
}
