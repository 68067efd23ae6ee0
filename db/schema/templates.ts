import { boolean, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import type { CompiledChart } from '../../machines/chart/compile.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import { instant, jsonText, runchart } from './base.ts';

export const templates = runchart.table(
  'templates',
  {
    workspace: text('workspace').notNull(),
    id: text('id').notNull(),
    /** The version that new runs get. */
    version: integer('version').notNull(),
    enabled: boolean('enabled').notNull(),
    maxParallelRuns: integer('max_parallel_runs'),
    /** The text that it was last saved as, if a person wrote it. A changed comment is no new version, so it is here. */
    source: jsonText('source').$type<string>(),
    /** The row outlives the template, so that its runs keep their limit and no version number is used twice. */
    deleted: boolean('deleted').notNull().default(false),
    /** On a built-in template that nobody has edited: the hash of the file that it came from. */
    stamp: text('stamp'),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.id] })],
);

/** Never changed once written. */
export const templateVersions = runchart.table(
  'template_versions',
  {
    workspace: text('workspace').notNull(),
    templateId: text('template_id').notNull(),
    version: integer('version').notNull(),
    definition: jsonText('definition').$type<PipelineDefinition>().notNull(),
    chart: jsonText('chart').$type<CompiledChart>().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.templateId, table.version] })],
);
