import { sql } from 'drizzle-orm';
import { getTableConfig, type PgTable } from 'drizzle-orm/pg-core';
import { messageOf, RunchartError } from '../machines/errors.ts';
import { nameClash } from '../machines/name-clash.ts';
import { type Database, driverError, isOutage, type Orm } from './database.ts';
import { lockSchema } from './migrate.ts';
import { plugins } from './schema/plugins.ts';

/** The part of a plugin that concerns the database. */
export interface PluginSchema {
  name: string;
  tables?: readonly PgTable[];
  migrations?: readonly string[];
}

type PluginRow = typeof plugins.$inferSelect;
/** The names of the columns of every table in the schema `runchart`, by the table's name. */
type Columns = Map<string, string[]>;

/**
 * Applies the plugins' new migrations, and checks that each plugin then has the tables that it declares.
 * It is one transaction, so a refusal leaves the database as it was. A plugin that is not listed is left alone.
 */
export function migratePlugins(database: Database, listed: readonly PluginSchema[]): Promise<void> {
  const apply = async (orm: Orm): Promise<void> => {
    await lockSchema(orm);
    const rows = new Map((await orm.select().from(plugins)).map((row) => [row.name, row]));
    let columns = await readColumns(orm);
    for (const plugin of listed) {
      const { name, migrations = [] } = plugin;
      const row = rows.get(name) ?? { name, migrations: 0, tables: [] };
      rows.set(name, row);
      refuseNewerData(plugin, row);
      refuseForeignTables(plugin, [...rows.values()], columns);
      if (row.migrations < migrations.length) {
        const before = columns;
        await applyMigrations(orm, plugin, row.migrations);
        columns = await readColumns(orm);
        row.migrations = migrations.length;
        row.tables = [...columns.keys()].filter((table) => row.tables.includes(table) || !before.has(table));
        await orm.insert(plugins).values(row).onConflictDoUpdate({ target: plugins.name, set: row });
      }
      requireDeclaredColumns(plugin, columns);
    }
  };
  return database.transaction(apply, { isLong: true });
}

async function readColumns(orm: Orm): Promise<Columns> {
  const tables = await orm
    .select({ table: sql<string>`relname::text`, columns: sql<string>`json_agg(attname)::text` })
    .from(sql`pg_class join pg_attribute on attrelid = pg_class.oid`)
    .where(sql`relnamespace = 'runchart'::regnamespace and relkind in ('r', 'p') and not attisdropped`)
    .groupBy(sql`relname`);
  return new Map(tables.map(({ table, columns }) => [table, JSON.parse(columns)]));
}

function refuseNewerData({ name, migrations = [] }: PluginSchema, row: PluginRow): void {
  if (row.migrations <= migrations.length) return;
  throw new RunchartError(
    'database-too-new',
    `A newer version of the plugin "${name}" has written this database, which is at its migration ${row.migrations}. ` +
      `This version has ${migrations.length}. Upgrade the plugin`,
  );
}

/** The owner may be a plugin that is not loaded now. A table that no plugin owns is the engine's. */
function refuseForeignTables({ name, tables = [] }: PluginSchema, rows: PluginRow[], columns: Columns): void {
  for (const table of tables.map(getTableConfig)) {
    if (table.schema !== 'runchart') {
      const advice = 'Declare it with runchartSchema.table, so that backups include it';
      throw new RunchartError(
        'invalid-input',
        `The table "${table.name}" of the plugin "${name}" is not in the schema "runchart". ${advice}`,
      );
    }
    const owner = rows.find((row) => row.tables.includes(table.name))?.name;
    if (columns.has(table.name) && owner !== name) throw nameClash('table', table.name, owner, name);
  }
}

async function applyMigrations(orm: Orm, { name, migrations = [] }: PluginSchema, done: number): Promise<void> {
  for (const [index, script] of [...migrations.entries()].slice(done)) {
    try {
      // PL/pgSQL runs a script of several statements on both drivers, and lets none of them end the transaction.
      await orm.execute(
        sql`select set_config('search_path', 'runchart, public', true), set_config('runchart.script', ${script}, true)`,
      );
      await orm.execute(sql.raw("do $$ begin execute current_setting('runchart.script'); end $$"));
    } catch (error) {
      if (isOutage(error)) throw error;
      const cause = driverError(error);
      const message = `Migration ${index + 1} of the plugin "${name}" failed: ${messageOf(cause)}`;
      throw new RunchartError('invalid-input', message, { cause });
    }
  }
}

/** A forgotten migration is reported at start, instead of by the first query in some run. */
function requireDeclaredColumns({ name, tables = [] }: PluginSchema, columns: Columns): void {
  for (const table of tables.map(getTableConfig)) {
    const present = columns.get(table.name);
    const missing = table.columns.find((column) => !present?.includes(column.name));
    if (!missing) continue;
    const what = present ? `column "${missing.name}" of the table "${table.name}"` : `table "${table.name}"`;
    throw new RunchartError(
      'invalid-input',
      `The plugin "${name}" declares the ${what}, but none of its migrations creates it`,
    );
  }
}
