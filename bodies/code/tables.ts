import { foreignKey, index, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import { jsonText, runchartSchema } from '../plugin-api.ts';

/** A name that a manifest, such as `go.mod`, gives to a folder. */
export interface Manifest {
  /** The manifest's own file name. */
  file: string;
  folder: string;
  name: string;
}

export const codeIndexes = runchartSchema.table(
  'code_indexes',
  {
    workspace: text('workspace').notNull(),
    repoId: text('repo_id').notNull(),
    /** The revision changes with every write, which is how one writer notices another. */
    revision: text('revision').notNull(),
    /** This is the `outlineFormat` of the index's files. */
    format: integer('format').notNull(),
    manifests: jsonText('manifests').$type<Manifest[]>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.repoId] })],
);

/** A row depends on its own file alone, so no change to another file can outdate it. */
export const codeFiles = runchartSchema.table(
  'code_files',
  {
    workspace: text('workspace').notNull(),
    repoId: text('repo_id').notNull(),
    path: text('path').notNull(),
    /** The stamp is made of the file's size, times and inode. While it is unchanged, the file need not be read. */
    stamp: text('stamp').notNull(),
    hash: text('hash').notNull(),
    /** The package or namespace that the file declares. */
    namespace: text('namespace'),
    /** The outline holds the file's symbols and edges, as JSON. */
    outline: text('outline').notNull(),
    symbols: integer('symbols').notNull(),
    edges: integer('edges').notNull(),
    /** These are the names of the file's symbols, and the names that its edges lead to. */
    defines: text('defines').array().notNull(),
    mentions: text('mentions').array().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.repoId, table.path] }),
    index('code_files_by_definition').using('gin', table.defines),
    index('code_files_by_mention').using('gin', table.mentions),
    foreignKey({
      name: 'code_files_index',
      columns: [table.workspace, table.repoId],
      foreignColumns: [codeIndexes.workspace, codeIndexes.repoId],
    }).onDelete('cascade'),
  ],
);
