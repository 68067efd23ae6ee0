import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Database } from '../../db/database.ts';
import { openInMemory } from '../../db/drivers/embedded.ts';
import { migrate } from '../../db/migrate.ts';
import { migratePlugins } from '../../db/migrate-plugins.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';
import { createNode, type Node } from '../../runtime/node/node.ts';
import type { Settings } from '../../runtime/settings.ts';
import { readOptions } from '../library/options.ts';

// Starting a database takes most of a second, so all paths in a process share one.
let shared: Promise<Database> | undefined;
let lastTurn: Promise<unknown> = Promise.resolve();

async function openShared(): Promise<Database> {
  const database = await openInMemory();
  await migrate(database);
  return database;
}

/** Gives `work` an engine of its own. Callers take turns, since a node on an embedded database assumes that it is alone. */
export function withTestNode<Result>(
  settings: Pick<Settings, 'bodies' | 'evaluator' | 'clock' | 'limits' | 'plugins' | 'builtIns'>,
  work: (node: Node) => Promise<Result>,
): Promise<Result> {
  const turn = lastTurn.then(async () => {
    shared ??= openShared();
    const database = await shared;
    const home = await mkdtemp(join(tmpdir(), 'runchart-test-'));
    // Every open step holds a worker slot until its path moves it.
    const options = readOptions({ home, moves: 'own', concurrency: settings.limits.steps });
    await migratePlugins(database, settings.plugins.all);
    const node = createNode(database, { ...options, ...settings, hasStubBodies: true });
    try {
      await node.open();
      return await work(node);
    } finally {
      await node.close();
      await removeFolder(home);
    }
  });
  lastTurn = turn.catch(() => {});
  return turn;
}
