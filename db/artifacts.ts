import { and, asc, eq, getTableColumns, gt, inArray, isNull, or, type SQL, sql } from 'drizzle-orm';
import type { ArtifactFile } from '../machines/artifact.ts';
import type { RunKey } from '../machines/commit.ts';
import type { Orm } from './database.ts';
import { artifacts, uploads } from './schema/artifacts.ts';
import { runs } from './schema/runs.ts';

export type UploadRow = typeof uploads.$inferSelect;
export type ArtifactRow = typeof artifacts.$inferSelect;

function ofRun({ workspace, id }: RunKey): SQL | undefined {
  return and(eq(uploads.workspace, workspace), eq(uploads.runId, id), eq(uploads.isReleased, false));
}

/** The ids travel as one parameter, since a loop can have more items than a statement can have parameters. */
function idList(ids: readonly string[]): SQL {
  return sql`${`{${ids.join()}}`}::text::uuid[]`;
}

/** Returns false if the run is gone. Call it in a transaction, whose lock keeps the run from being deleted meanwhile. */
export async function insertUpload(
  orm: Orm,
  run: RunKey,
  upload: Pick<UploadRow, 'id' | 'writer' | 'location'>,
  files: readonly ArtifactFile[],
): Promise<boolean> {
  const { workspace } = run;
  const hasKey = and(eq(runs.workspace, workspace), eq(runs.id, run.id));
  const found = await orm.select({ id: runs.id }).from(runs).where(hasKey).for('key share');
  if (found.length === 0) return false;
  await orm.insert(uploads).values({ ...upload, workspace, runId: run.id });
  const rows = JSON.stringify(files.map((file, position) => ({ ...file, position })));
  await orm.execute(sql`insert into ${artifacts} (workspace, upload_id, position, path, bytes, sha256, mode)
    select ${workspace}::text, ${upload.id}::uuid, position, path, bytes, sha256, mode
    from json_to_recordset(${rows}::text::json) as r(position integer, path text, bytes bigint, sha256 text, mode integer)`);
  return true;
}

export function findUploads(orm: Orm, run: RunKey, ids: readonly string[]): Promise<UploadRow[]> {
  return orm
    .select()
    .from(uploads)
    .where(and(ofRun(run), sql`${uploads.id} = any(${idList(ids)})`));
}

export async function markFinished(orm: Orm, run: RunKey, id: string): Promise<void> {
  await orm
    .update(uploads)
    .set({ writer: null })
    .where(and(ofRun(run), eq(uploads.id, id)));
}

export async function findArtifact(
  orm: Orm,
  run: RunKey,
  uploadId: string,
  position: number,
): Promise<{ uploads: UploadRow; artifacts: ArtifactRow } | undefined> {
  const isOfUpload = and(eq(artifacts.workspace, uploads.workspace), eq(artifacts.uploadId, uploads.id));
  const found = await orm
    .select()
    .from(uploads)
    .innerJoin(artifacts, isOfUpload)
    .where(and(ofRun(run), eq(uploads.id, uploadId), eq(artifacts.position, position)));
  return found[0];
}

/** Lists the files of these uploads, in the order of the ids. `after` leaves out the first upload's files up to there. */
export function listFiles(
  orm: Orm,
  workspace: string,
  uploadIds: readonly string[],
  { path, after = -1, limit = Number.MAX_SAFE_INTEGER }: { path?: string; after?: number; limit?: number } = {},
): Promise<ArtifactRow[]> {
  return orm
    .select(getTableColumns(artifacts))
    .from(artifacts)
    .innerJoin(
      sql`unnest(${idList(uploadIds)}) with ordinality as wanted(id, place)`,
      sql`wanted.id = ${artifacts.uploadId}`,
    )
    .where(
      and(
        eq(artifacts.workspace, workspace),
        path === undefined ? undefined : eq(artifacts.path, path),
        or(sql`wanted.place > 1`, gt(artifacts.position, after)),
      ),
    )
    .orderBy(sql`wanted.place`, asc(artifacts.position))
    .limit(limit);
}

/**
 * Gives a fork a share in these uploads of its original, and returns false if that has been deleted. Call it in a
 * transaction, whose lock makes a deletion of the original wait until the new rows can be seen.
 */
export async function shareUploads(orm: Orm, from: RunKey, forkId: string, ids: readonly string[]): Promise<boolean> {
  const kept = and(ofRun(from), isNull(uploads.writer), sql`${uploads.id} = any(${idList(ids)})`);
  const rows = await orm.select().from(uploads).where(kept).for('share');
  if (rows.length < ids.length) return false;
  while (rows.length > 0) {
    await orm.insert(uploads).values(rows.splice(0, 1000).map((row) => ({ ...row, runId: forkId })));
  }
  return true;
}

export async function releaseUploads(orm: Orm, run: RunKey): Promise<void> {
  await orm.update(uploads).set({ isReleased: true }).where(ofRun(run));
}

export function listReleasedUploads(orm: Orm, locations: string[], limit: number): Promise<UploadRow[]> {
  return orm
    .select()
    .from(uploads)
    .where(and(sql`is_released`, inArray(uploads.location, locations)))
    .limit(limit);
}

export async function isUploadInUse(orm: Orm, { workspace, id }: UploadRow): Promise<boolean> {
  const inUse = and(eq(uploads.workspace, workspace), eq(uploads.id, id), eq(uploads.isReleased, false));
  return (await orm.select({ id: uploads.id }).from(uploads).where(inUse).limit(1)).length > 0;
}

export async function deleteFiles(orm: Orm, { workspace, id }: UploadRow): Promise<void> {
  await orm.delete(artifacts).where(and(eq(artifacts.workspace, workspace), eq(artifacts.uploadId, id)));
}

export async function deleteUploadRow(orm: Orm, { workspace, id, runId }: UploadRow): Promise<void> {
  await orm.delete(uploads).where(and(eq(uploads.workspace, workspace), eq(uploads.id, id), eq(uploads.runId, runId)));
}
