import { and, eq } from 'drizzle-orm';
import type { JsonObject } from '../machines/json.ts';
import type { Orm } from './database.ts';
import type { agents } from './schema/agents.ts';

/** That of agents or that of teams. */
export type DefinitionTable = typeof agents;

export async function listDefinitions(orm: Orm, table: DefinitionTable, workspace: string): Promise<JsonObject[]> {
  const rows = await orm.select().from(table).where(eq(table.workspace, workspace));
  return rows.map(({ definition }) => definition);
}

export async function putDefinition(
  orm: Orm,
  table: DefinitionTable,
  row: DefinitionTable['$inferInsert'],
): Promise<void> {
  await orm
    .insert(table)
    .values(row)
    .onConflictDoUpdate({ target: [table.workspace, table.id], set: { definition: row.definition } });
}

export async function deleteDefinition(orm: Orm, table: DefinitionTable, workspace: string, id: string): Promise<void> {
  await orm.delete(table).where(and(eq(table.workspace, workspace), eq(table.id, id)));
}
