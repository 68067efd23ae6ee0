import { and, asc, eq, gt, isNotNull, isNull, not, type SQL, sql } from 'drizzle-orm';
import type { CompiledChart } from '../machines/chart/compile.ts';
import { RunchartError } from '../machines/errors.ts';
import type { PipelineDefinition } from '../machines/template/model.ts';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { templates, templateVersions } from './schema/templates.ts';

/** Holds a template's current version, and whether it is enabled. */
export interface TemplateHead {
  version: number;
  enabled: boolean;
}

const head = { version: templates.version, enabled: templates.enabled };
const hasKey = (workspace: string, id: string): SQL | undefined =>
  and(eq(templates.workspace, workspace), eq(templates.id, id));
const existing = (workspace: string, id: string): SQL | undefined => and(hasKey(workspace, id), not(templates.deleted));

export interface SaveConditions {
  /** The save is refused unless this is the stored version. 0 means that there must be no such template. */
  ifVersion?: number;
  /** The template's switch stays as it is, unless the value of `isEnabled` has been edited. */
  keepSwitch?: boolean;
}

/** Saves a template. An unchanged definition keeps its version and its compiled chart. Call it in a transaction. */
export async function saveTemplate(
  orm: Orm,
  workspace: string,
  definition: PipelineDefinition,
  chart: CompiledChart,
  { stamp, text, ifVersion, keepSwitch }: SaveConditions & { stamp: string | null; text?: string },
): Promise<TemplateHead> {
  const { id } = definition;
  // Writing the row locks it, also where it is new, so that two nodes cannot take the same version number.
  const [before = { version: 0, enabled: true, deleted: false }] = await orm
    .insert(templates)
    .values({ workspace, id, version: 0, enabled: true })
    .onConflictDoUpdate({ target: [templates.workspace, templates.id], set: { id } })
    .returning();
  const stored = before.deleted ? 0 : before.version;
  if (ifVersion !== undefined && ifVersion !== stored) {
    const found = stored === 0 ? 'does not exist' : `is at version ${stored}`;
    const expected = ifVersion === 0 ? 'no such template' : `version ${ifVersion}`;
    throw new RunchartError('conflict', `The template "${id}" ${found}, and this save expects ${expected}`);
  }
  const previous = await findDefinition(orm, workspace, id, before.version);
  // A template that was read back has `isEnabled: true` even if its author left that out. This does not count as a
  // change.
  const textOf = (template?: PipelineDefinition): string =>
    JSON.stringify({ ...template, isEnabled: template?.isEnabled === false ? false : undefined });
  const changed = textOf(previous) !== textOf(definition);
  const version = before.version + (changed ? 1 : 0);
  if (changed) await orm.insert(templateVersions).values({ workspace, templateId: id, version, definition, chart });
  const enabled = switchAfterSave(before, previous, definition, keepSwitch);
  const { maxParallelRuns = null, retentionDays = null } = definition;
  // If no source text is given, the stored text is kept only while the definition is unchanged.
  const source = text ?? (changed ? null : undefined);
  await orm
    .update(templates)
    .set({ version, enabled, maxParallelRuns, retentionDays, stamp, source, deleted: false })
    .where(hasKey(workspace, id));
  return { version, enabled };
}

/** Says whether a template is enabled once `definition` has replaced `previous`. */
export function switchAfterSave(
  before: { enabled: boolean; deleted: boolean },
  previous: PipelineDefinition | undefined,
  definition: PipelineDefinition,
  keepSwitch = false,
): boolean {
  if (keepSwitch && previous && !before.deleted && previous.isEnabled === definition.isEnabled) return before.enabled;
  // Without `isEnabled` the template stays as it was, unless it had been deleted or its previous definition had
  // disabled it.
  return definition.isEnabled ?? (before.enabled || before.deleted || previous?.isEnabled === false);
}

export async function findHead(orm: Orm, workspace: string, id: string): Promise<TemplateHead | undefined> {
  return (await orm.select(head).from(templates).where(existing(workspace, id)))[0];
}

export async function findSource(
  orm: Orm,
  workspace: string,
  id: string,
): Promise<{ source: string | null; stamp: string | null } | undefined> {
  const { source, stamp } = templates;
  return (await orm.select({ source, stamp }).from(templates).where(existing(workspace, id)))[0];
}

/** Lists the workspaces that have had a template, and so may have runs. Workspaces have no table of their own. */
export async function listWorkspaces(orm: Orm): Promise<string[]> {
  const rows = await orm.selectDistinct({ name: templates.workspace }).from(templates).orderBy(templates.workspace);
  return rows.map(({ name }) => name);
}

function versionOf(workspace: string, id: string, version: number): SQL | undefined {
  const table = templateVersions;
  return and(eq(table.workspace, workspace), eq(table.templateId, id), eq(table.version, version));
}

async function findDefinition(
  orm: Orm,
  workspace: string,
  id: string,
  version: number,
): Promise<PipelineDefinition | undefined> {
  const { definition } = templateVersions;
  return (
    await orm
      .select({ definition })
      .from(templateVersions)
      .where(versionOf(workspace, id, version))
  )[0]?.definition;
}

export async function findVersion(
  orm: Orm,
  workspace: string,
  id: string,
  version: number,
): Promise<{ definition: PipelineDefinition; chart: CompiledChart } | undefined> {
  return (
    await orm
      .select()
      .from(templateVersions)
      .where(versionOf(workspace, id, version))
  )[0];
}

const isCurrentVersion = and(
  eq(templateVersions.workspace, templates.workspace),
  eq(templateVersions.templateId, templates.id),
  eq(templateVersions.version, templates.version),
);

export function listTemplates(
  orm: Orm,
  workspace: string,
  { after, limit, builtIn }: { after: string | undefined; limit: number; builtIn: boolean | undefined },
): Promise<Batch<TemplateHead & { definition: PipelineDefinition }>> {
  const origin = builtIn === undefined ? undefined : (builtIn ? isNotNull : isNull)(templates.stamp);
  const rest = after ? gt(templates.id, after) : undefined;
  return readBatch({ ...head, definition: templateVersions.definition }, asc(templates.id), limit, (fields) =>
    orm
      .select(fields)
      .from(templates)
      .innerJoin(templateVersions, isCurrentVersion)
      .where(and(eq(templates.workspace, workspace), not(templates.deleted), origin, rest)),
  );
}

/** Lists the current versions that mention `runsOn`. The text is searched, because JSON's operators refuse a NUL. */
export function listTemplatesWithWorkers(orm: Orm, workspace: string): Promise<{ id: string; version: number }[]> {
  return orm
    .select({ id: templates.id, version: templates.version })
    .from(templates)
    .innerJoin(templateVersions, isCurrentVersion)
    .where(
      and(
        eq(templates.workspace, workspace),
        not(templates.deleted),
        sql`${templateVersions.definition} like '%"runsOn":%'`,
      ),
    );
}

/** Changes a template's row. Returns false if there is no such template. */
export async function changeTemplate(
  orm: Orm,
  workspace: string,
  id: string,
  change: { enabled: boolean } | { deleted: true },
): Promise<boolean> {
  return (await orm.update(templates).set(change).where(existing(workspace, id)).returning(head)).length > 0;
}
