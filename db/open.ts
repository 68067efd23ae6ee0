import type { Database } from './database.ts';
import { migrate } from './migrate.ts';
import { migratePlugins, type PluginSchema } from './migrate-plugins.ts';

export interface DatabaseOptions {
  home: string;
  databaseUrl?: string;
  /** How long a transaction may stand idle, so that a frozen node does not hold its locks for longer than its lease. */
  idleTransactionMs: number;
  plugins?: readonly PluginSchema[];
  /** Receives warnings about the URL. By default they are the process's warnings, which Node prints to stderr. */
  warn?: (message: string) => void;
}

/** Opens the server's database or else the embedded one, loading only that driver, and brings its schema up to date. */
export async function openDatabase({
  home,
  databaseUrl,
  idleTransactionMs,
  plugins = [],
  warn = (message) => process.emitWarning(message),
}: DatabaseOptions): Promise<Database> {
  const database = databaseUrl
    ? (await import('./drivers/server.ts')).openServer(databaseUrl, idleTransactionMs, warn)
    : await (await import('./drivers/embedded.ts')).openEmbedded(home);
  try {
    await migrate(database);
    await migratePlugins(database, plugins);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}
