import { boolean, doublePrecision, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import type { CompiledChart } from '../../machines/chart/compile.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import { instant, jsonText, runchart } from './base.ts';

export const templates = runchart.table(
  'templates',
  {
    workspace: text('workspace').notNull(),
    id: text('id').notNull(),
    /** New runs start on this version. */
    version: integer('version').notNull(),
    enabled: boolean('enabled').notNull(),
    maxParallelRuns: integer('max_parallel_runs'),
    retentionDays: doublePrecision('retention_days'),
    /**
     * This is the text that the template was last saved as, if any. It is not kept with the version, because editing a
     * comment makes no new version.
     */
    source: jsonText('source').$type<string>(),
    /** A deleted template keeps its row, so that its runs keep their limit and no version number is used twice. */
    deleted: boolean('deleted').notNull().default(false),
    /** A built-in template that nobody has edited has the hash of its file here. */
    stamp: text('stamp'),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.id] })],
);

/** A template's version never changes once it is written. */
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
