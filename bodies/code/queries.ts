import { and, eq, type SQL, sql } from 'drizzle-orm';
import type { Orm } from '../plugin-api.ts';
import { codeFiles, codeIndexes } from './tables.ts';

export type IndexRow = typeof codeIndexes.$inferSelect;
export type IndexKey = Pick<IndexRow, 'workspace' | 'repoId'>;
export type FileRow = Omit<typeof codeFiles.$inferSelect, keyof IndexKey>;
export type FileHead = Omit<FileRow, 'outline' | 'defines' | 'mentions'>;

const filesPerStatement = 200;

const isIndex = ({ workspace, repoId }: IndexKey): SQL | undefined =>
  and(eq(codeIndexes.workspace, workspace), eq(codeIndexes.repoId, repoId));
const inIndex = ({ workspace, repoId }: IndexKey): SQL | undefined =>
  and(eq(codeFiles.workspace, workspace), eq(codeFiles.repoId, repoId));
/** Passes a list of any length as one parameter, in a form that both drivers treat alike. */
const textArray = (items: readonly string[]): SQL =>
  sql`array(select json_array_elements_text(${JSON.stringify(items)}::text::json))`;
const areFiles = (key: IndexKey, paths: readonly string[]): SQL | undefined =>
  and(inIndex(key), sql`${codeFiles.path} = any(${textArray(paths)})`);

export async function findIndex(orm: Orm, key: IndexKey): Promise<IndexRow | undefined> {
  return (await orm.select().from(codeIndexes).where(isIndex(key)))[0];
}

export async function indexedRepos(orm: Orm, workspace: string): Promise<string[]> {
  const { repoId } = codeIndexes;
  const rows = await orm
    .select({ repoId })
    .from(codeIndexes)
    .where(eq(codeIndexes.workspace, workspace))
    .orderBy(repoId);
  return rows.map((row) => row.repoId);
}

/** Returns false if the index is no longer at the revision `seen`. Otherwise other writers wait for the transaction. */
export async function advanceIndex(orm: Orm, index: IndexRow, seen: string | undefined): Promise<boolean> {
  const write =
    seen === undefined
      ? orm.insert(codeIndexes).values(index).onConflictDoNothing().returning()
      : orm
          .update(codeIndexes)
          .set(index)
          .where(and(isIndex(index), eq(codeIndexes.revision, seen)))
          .returning();
  return (await write).length > 0;
}

export async function deleteIndex(orm: Orm, key: IndexKey): Promise<void> {
  await orm.delete(codeIndexes).where(isIndex(key));
}

export function listFileHeads(orm: Orm, key: IndexKey): Promise<FileHead[]> {
  const { path, stamp, hash, namespace, symbols, edges } = codeFiles;
  return orm.select({ path, stamp, hash, namespace, symbols, edges }).from(codeFiles).where(inIndex(key));
}

/** Lists the files that define, or that mention, this name. */
export async function pathsWith(
  orm: Orm,
  key: IndexKey,
  column: 'defines' | 'mentions',
  name: string,
): Promise<string[]> {
  const rows = await orm
    .select({ path: codeFiles.path })
    .from(codeFiles)
    .where(and(inIndex(key), sql`${codeFiles[column]} @> array[${name}::text]`));
  return rows.map(({ path }) => path).sort();
}

export async function readOutlines(
  orm: Orm,
  key: IndexKey,
  paths: readonly string[],
): Promise<Pick<FileRow, 'path' | 'outline'>[]> {
  if (paths.length === 0) return [];
  const { path, outline } = codeFiles;
  return orm.select({ path, outline }).from(codeFiles).where(areFiles(key, paths));
}

export async function deleteFiles(orm: Orm, key: IndexKey, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await orm.delete(codeFiles).where(areFiles(key, paths));
}

export async function insertFiles(orm: Orm, key: IndexKey, files: readonly FileRow[]): Promise<void> {
  // The server's driver is not told the array types, so a list travels as lines.
  const lines = (names: string[]): SQL => sql`string_to_array(${names.join('\n')}, ${'\n'})`;
  for (let at = 0; at < files.length; at += filesPerStatement) {
    const rows = files
      .slice(at, at + filesPerStatement)
      .map((file) => ({ ...key, ...file, defines: lines(file.defines), mentions: lines(file.mentions) }));
    await orm.insert(codeFiles).values(rows);
  }
}

export async function restampFiles(
  orm: Orm,
  key: IndexKey,
  files: readonly Pick<FileRow, 'path' | 'stamp'>[],
): Promise<void> {
  if (files.length === 0) return;
  await orm
    .update(codeFiles)
    .set({ stamp: sql`fresh.stamp` })
    .from(sql`json_to_recordset(${JSON.stringify(files)}::text::json) as fresh(path text, stamp text)`)
    .where(and(inIndex(key), eq(codeFiles.path, sql`fresh.path`)));
}
