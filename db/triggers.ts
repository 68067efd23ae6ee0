import { and, asc, eq, getTableColumns, isNull, lte, type SQL } from 'drizzle-orm';
import type { TriggerConfig } from '../machines/trigger.ts';
import type { Database, Orm } from './database.ts';
import { templates } from './schema/templates.ts';
import { triggers } from './schema/triggers.ts';

export type TriggerRow = typeof triggers.$inferSelect;
type TriggerKey = Pick<TriggerRow, 'workspace' | 'id'>;

/** Adds to a trigger whether its template is enabled, which is null for a trigger that has no template. */
export type LiveTrigger = TriggerRow & { templateEnabled: boolean | null };

const hasKey = ({ workspace, id }: TriggerKey): SQL | undefined =>
  and(eq(triggers.workspace, workspace), eq(triggers.id, id));
const ofTemplate = (workspace: string, templateId: string): SQL | undefined =>
  and(eq(triggers.workspace, workspace), eq(triggers.templateId, templateId));
const ofWorkspace = (workspace: string, type: string): SQL | undefined =>
  and(eq(triggers.type, type), eq(triggers.workspace, workspace), isNull(triggers.templateId));

function findLive(orm: Orm, condition: SQL | undefined): Promise<LiveTrigger[]> {
  return orm
    .select({ ...getTableColumns(triggers), templateEnabled: templates.enabled })
    .from(triggers)
    .leftJoin(templates, and(eq(templates.workspace, triggers.workspace), eq(templates.id, triggers.templateId)))
    .where(condition)
    .orderBy(asc(triggers.id));
}

export async function findTrigger(orm: Orm, key: TriggerKey): Promise<LiveTrigger | undefined> {
  return (await findLive(orm, hasKey(key)))[0];
}

export async function findWebhook(orm: Orm, token: string): Promise<LiveTrigger | undefined> {
  return (await findLive(orm, eq(triggers.token, token)))[0];
}

export async function findWorkspaceWebhook(orm: Orm, workspace: string, type: string): Promise<TriggerRow | undefined> {
  return (await findLive(orm, ofWorkspace(workspace, type)))[0];
}

export function findTriggersOf(orm: Orm, workspace: string, templateId: string): Promise<TriggerRow[]> {
  return findLive(orm, ofTemplate(workspace, templateId));
}

/** Finds the enabled triggers that listen for this event. An event named `webhook` does not match webhook triggers. */
export async function findListeners(orm: Orm, workspace: string, event: string): Promise<LiveTrigger[]> {
  const found = await findLive(orm, and(eq(triggers.type, event), eq(triggers.workspace, workspace)));
  return found.filter(({ enabled, config }) => enabled && config.event === event);
}

export function findDueSchedules(orm: Orm, now: number): Promise<LiveTrigger[]> {
  return findLive(orm, lte(triggers.nextRunAt, new Date(now)));
}

export function lockTriggersOf(orm: Orm, workspace: string, templateId: string): Promise<TriggerRow[]> {
  return orm.select().from(triggers).where(ofTemplate(workspace, templateId)).for('update');
}

export async function lockTrigger(orm: Orm, key: TriggerKey): Promise<TriggerRow | undefined> {
  return (await orm.select().from(triggers).where(hasKey(key)).for('update'))[0];
}

export async function saveTrigger(orm: Orm, row: TriggerRow): Promise<void> {
  await orm
    .insert(triggers)
    .values(row)
    .onConflictDoUpdate({ target: [triggers.workspace, triggers.id], set: row });
}

export async function addTriggers(orm: Orm, rows: TriggerRow[]): Promise<void> {
  await orm.insert(triggers).values(rows);
}

/** Saves a workspace's webhook. If it exists already, it keeps its id and token, and stays enabled or disabled. */
export async function saveWorkspaceWebhook(
  orm: Orm,
  webhook: TriggerKey & { type: string; token: string; config: TriggerConfig },
): Promise<TriggerRow> {
  const [saved] = await orm
    .insert(triggers)
    .values({ ...webhook, enabled: true })
    .onConflictDoUpdate({
      target: [triggers.type, triggers.workspace, triggers.templateId, triggers.entryId],
      set: { config: webhook.config },
    })
    .returning();
  return saved as TriggerRow;
}

export async function deleteTrigger(orm: Orm, key: TriggerKey): Promise<void> {
  await orm.delete(triggers).where(hasKey(key));
}

/** Moves a schedule to its next instant. If several nodes found it due at `from`, only one of them gets true. */
export async function advanceSchedule(orm: Orm, key: TriggerKey, from: Date, to: Date | null): Promise<boolean> {
  const advanced = await orm
    .update(triggers)
    .set({ nextRunAt: to })
    .where(and(hasKey(key), eq(triggers.nextRunAt, from)))
    .returning({ id: triggers.id });
  return advanced.length > 0;
}

export interface TriggerWork {
  outbox: boolean;
  pending: boolean;
  nextRunAt: number | null;
}

const selectWork = `select exists (select from runchart.outbox where set_aside_as is null) as outbox,
  (select id from runchart.deliveries where status = 'pending' order by workspace, id limit 1) is not null as pending,
  (select (extract(epoch from min(next_run_at)) * 1000)::float8 from runchart.triggers) as "nextRunAt"`;

/** Checks in one query for outbox events, pending deliveries and the next schedule, which keeps an idle poll cheap. */
export async function findTriggerWork(database: Database): Promise<TriggerWork> {
  return (await database.prepared<TriggerWork>(selectWork, []))[0] as TriggerWork;
}
