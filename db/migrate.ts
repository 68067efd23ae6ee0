import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { count, sql } from 'drizzle-orm';
import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator';
import { integer, pgSchema } from 'drizzle-orm/pg-core';
import { RunchartError } from '../machines/errors.ts';
import type { Database, Orm } from './database.ts';

const applied = pgSchema('runchart').table('migrations', { number: integer('number').primaryKey() });
const lockKey = 0x72756e63;

export function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve('runchart/package.json'));
}

export function readMigrations(): MigrationMeta[] {
  return readMigrationFiles({ migrationsFolder: join(packageRoot(), 'db/migrations') });
}

/** Makes every other node that migrates wait until this transaction ends. */
export async function lockSchema(orm: Orm): Promise<void> {
  await orm.execute(sql.raw(`select pg_advisory_xact_lock(${lockKey})`));
}

/**
 * Brings the engine's own tables up to date. Drizzle's migrator takes no lock, so nodes that start together would each
 * apply the same migration.
 */
export async function migrate(database: Database): Promise<void> {
  const migrations = readMigrations();

  const apply = async (orm: Orm): Promise<void> => {
    await lockSchema(orm);
    const [found] = await orm
      .select({
        hasSchema: sql<boolean>`to_regnamespace('runchart') is not null`,
        exists: sql<boolean>`to_regclass('runchart.migrations') is not null`,
      })
      .from(sql`(select) as one_row`);
    const done = found?.exists ? ((await orm.select({ done: count() }).from(applied))[0]?.done ?? 0) : 0;
    if (done > migrations.length) {
      throw new RunchartError(
        'database-too-new',
        `The database has format ${done}, from a newer Runchart; this one knows formats up to ${migrations.length}. Upgrade Runchart`,
      );
    }
    for (const [index, migration] of [...migrations.entries()].slice(done)) {
      for (const statement of migration.sql) {
        // An operator makes the schema for a role that may not, and `if not exists` would still ask for that right.
        if (!(found?.hasSchema && statement.startsWith('CREATE SCHEMA "runchart"')))
          await orm.execute(sql.raw(statement));
      }
      await orm.execute(sql`create table if not exists ${applied} (number integer primary key)`);
      await orm.insert(applied).values({ number: index + 1 });
    }
  };
  await database.transaction(apply, { isLong: true });
}
