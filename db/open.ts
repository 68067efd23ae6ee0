import type { Database } from './database.ts';
import { migrate } from './migrate.ts';
import { migratePlugins, type PluginSchema } from './migrate-plugins.ts';

export interface DatabaseOptions {
  home: string;
  databaseUrl?: string;
  /** The server ends a transaction that is idle for this long, so a frozen node cannot hold locks beyond its lease. */
  idleTransactionMs: number;
  /** The embedded database then starts sooner, with a smaller cache. */
  isShortLived?: boolean;
  plugins?: readonly PluginSchema[];
  /** Receives warnings about the URL. By default they are the process's warnings, which Node prints to stderr. */
  warn?: (message: string) => void;
}

/** Opens the database at `databaseUrl`, or else the embedded one, and migrates it. Only the driver in use is loaded. */
export async function openDatabase({
  home,
  databaseUrl,
  idleTransactionMs,
  isShortLived,
  plugins = [],
  warn = (message) => process.emitWarning(message),
}: DatabaseOptions): Promise<Database> {
  const database = databaseUrl
    ? (await import('./drivers/server.ts')).openServer(databaseUrl, idleTransactionMs, warn)
    : await (await import('./drivers/embedded.ts')).openEmbedded(home, { isShortLived });
  try {
    await migrate(database);
    await migratePlugins(database, plugins);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}
