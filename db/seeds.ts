import { and, eq, inArray, not, type SQL } from 'drizzle-orm';
import type { CompiledChart } from '../machines/chart/compile.ts';
import type { PipelineDefinition } from '../machines/template/model.ts';
import type { Orm } from './database.ts';
import { templates, templateVersions } from './schema/templates.ts';

/** A seed is a built-in template that is compiled and ready to be stored. */
export interface Seed {
  definition: PipelineDefinition;
  chart: CompiledChart;
  /** The stamp is a hash that changes whenever the template's file does. */
  stamp: string;
}

const hasIdIn = (workspace: string, ids: string[]): SQL | undefined =>
  and(eq(templates.workspace, workspace), inArray(templates.id, ids));

/** Returns the stamps of the templates that the workspace has or had, by id. An edited or deleted template has null. */
export async function findStamps(orm: Orm, workspace: string, ids: string[]): Promise<Map<string, string | null>> {
  const rows = await orm.select().from(templates).where(hasIdIn(workspace, ids));
  return new Map(rows.map(({ id, stamp, deleted }) => [id, deleted ? null : stamp]));
}

/** Stores the seeds that the workspace lacks, and returns them. If several nodes add one at once, only one succeeds. */
export async function addSeeds(orm: Orm, workspace: string, seeds: Seed[]): Promise<Seed[]> {
  const heads = seeds.map(({ definition: { id, isEnabled = true, maxParallelRuns, retentionDays }, stamp }) => ({
    workspace,
    id,
    version: 1,
    enabled: isEnabled,
    maxParallelRuns,
    retentionDays,
    stamp,
  }));
  const taken = await orm.insert(templates).values(heads).onConflictDoNothing().returning({ id: templates.id });
  const added = seeds.filter(({ definition }) => taken.some(({ id }) => id === definition.id));
  const versions = added.map(({ definition, chart }) => ({
    ...{ workspace, templateId: definition.id, version: 1, definition, chart },
  }));
  if (added.length > 0) await orm.insert(templateVersions).values(versions);
  return added;
}

/** Locks a template if it still has this stamp, and returns whether it is enabled. */
export async function lockUnedited(
  orm: Orm,
  workspace: string,
  id: string,
  stamp: string,
): Promise<{ enabled: boolean } | undefined> {
  const unedited = and(hasIdIn(workspace, [id]), eq(templates.stamp, stamp), not(templates.deleted));
  return (await orm.select({ enabled: templates.enabled }).from(templates).where(unedited).for('update'))[0];
}
