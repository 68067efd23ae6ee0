// Makes the archive that each new embedded database is unpacked from. It needs tsc's output.
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { create as pack } from 'tar';
import { readyMadePath } from '../../../../dist/db/drivers/embedded/ready-made.js';
import { openEmbedded } from '../../../../dist/db/drivers/embedded.js';
import { migrate } from '../../../../dist/db/migrate.js';

/** These tables record the schema itself. A row in any other, such as a random id, would be the same in every database. */
const mayHaveRows = ['migrations', 'plugins'];

const archive = readyMadePath();
rmSync(dirname(archive), { recursive: true, force: true });
mkdirSync(dirname(archive), { recursive: true });
const home = mkdtempSync(join(tmpdir(), 'runchart-ready-made-'));
try {
  const database = await openEmbedded(home);
  await migrate(database).finally(() => database.close());

  const folder = join(home, 'db');
  const pglite = await PGlite.create(folder, { startParams: [...PGlite.defaultStartParams, '-c', 'wal_recycle=off'] });
  await refuseRows(pglite);
  await shrink(pglite);
  await pglite.close();
  await pack({ cwd: folder, file: `${archive}.new`, gzip: true, portable: true }, readdirSync(folder));
  renameSync(`${archive}.new`, archive);
} finally {
  rmSync(home, { recursive: true, force: true });
}

async function refuseRows(pglite) {
  const tables = await pglite.query("select tablename as name from pg_tables where schemaname = 'runchart'");
  for (const { name } of tables.rows.filter(({ name }) => !mayHaveRows.includes(name))) {
    const { rows } = await pglite.query(`select from runchart."${name}" limit 1`);
    if (rows.length > 0) throw new Error(`A migration fills "${name}". Let the engine do that when it first opens`);
  }
}

async function shrink(pglite) {
  // The templates for other databases are two thirds of the files, and the embedded database never makes another.
  for (const name of ['template0', 'template1']) {
    await pglite.exec(`alter database ${name} is_template false`);
    await pglite.exec(`drop database ${name}`);
  }
  // The log's next file holds almost nothing but zeros, and the checkpoint at closing deletes the full one.
  await pglite.exec('select pg_switch_wal()');
}
