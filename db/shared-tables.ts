// The columns of the engine's tables that plugins may read and refer to. The other columns may change in any release.
import { text, uuid } from 'drizzle-orm/pg-core';
import type { RunStatus } from '../machines/run.ts';
import { instant, jsonText, runchart } from './schema/base.ts';

export const runs = runchart.table('runs', {
  workspace: text('workspace').notNull(),
  id: uuid('id').notNull(),
  status: text('status').$type<RunStatus>().notNull(),
  error: jsonText('error').$type<string>(),
  finishedAt: instant('finished_at'),
});

export const spaces = runchart.table('spaces', {
  workspace: text('workspace').notNull(),
  id: uuid('id').notNull(),
});
