import { primaryKey, text } from 'drizzle-orm/pg-core';
import type { JsonObject } from '../../machines/json.ts';
import { jsonText, runchart } from './base.ts';

const definitions = (name: string) =>
  runchart.table(
    name,
    {
      workspace: text('workspace').notNull(),
      id: text('id').notNull(),
      definition: jsonText('definition').$type<JsonObject>().notNull(),
    },
    (table) => [primaryKey({ columns: [table.workspace, table.id] })],
  );

/** Those that were saved in a workspace. The ones in an engine's options are not stored. */
export const agents = definitions('agents');
export const teams = definitions('teams');
