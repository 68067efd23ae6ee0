import { and, eq, inArray, not, type SQL } from 'drizzle-orm';
import type { CompiledChart } from '../machines/chart/compile.ts';
import type { PipelineDefinition } from '../machines/template/model.ts';
import type { Orm } from './database.ts';
import { templates, templateVersions } from './schema/templates.ts';

/** A built-in template, ready to be stored. */
export interface Seed {
  definition: PipelineDefinition;
  chart: CompiledChart;
  /** Changes whenever its file does. */
  stamp: string;
}

const among = (workspace: string, ids: string[]): SQL | undefined =>
  and(eq(templates.workspace, workspace), inArray(templates.id, ids));

/** By id, for those that the workspace has or had. Null for one that its user has edited or deleted. */
export async function findStamps(orm: Orm, workspace: string, ids: string[]): Promise<Map<string, string | null>> {
  const rows = await orm.select().from(templates).where(among(workspace, ids));
  return new Map(rows.map(({ id, stamp, deleted }) => [id, deleted ? null : stamp]));
}

/** Gives the seeds that it added. Of several nodes that add one at once, only one does. */
export async function addSeeds(orm: Orm, workspace: string, seeds: Seed[]): Promise<Seed[]> {
  const heads = seeds.map(({ definition: { id, isEnabled = true, maxParallelRuns }, stamp }) => ({
    ...{ workspace, id, version: 1, enabled: isEnabled, maxParallelRuns, stamp },
  }));
  const taken = await orm.insert(templates).values(heads).onConflictDoNothing().returning({ id: templates.id });
  const added = seeds.filter(({ definition }) => taken.some(({ id }) => id === definition.id));
  const versions = added.map(({ definition, chart }) => ({
    ...{ workspace, templateId: definition.id, version: 1, definition, chart },
  }));
  if (added.length > 0) await orm.insert(templateVersions).values(versions);
  return added;
}

/** Locks a template that still has this stamp, and gives its switch. */
export async function lockUnedited(
  orm: Orm,
  workspace: string,
  id: string,
  stamp: string,
): Promise<{ enabled: boolean } | undefined> {
  const unedited = and(among(workspace, [id]), eq(templates.stamp, stamp), not(templates.deleted));
  return (await orm.select({ enabled: templates.enabled }).from(templates).where(unedited).for('update'))[0];
}
