import { resolve } from 'node:path';
import type { EngineOptions } from '../engine.ts';

export interface Settings {
  engine: EngineOptions & { home: string };
  /** A server that takes the commands, in place of an engine on this machine. */
  url?: string;
  token?: string;
}

/** A variable that is set to nothing counts as unset. */
export function readSettings(env: NodeJS.ProcessEnv): Settings {
  return {
    engine: { home: resolve(env.RUNCHART_HOME || '.runchart'), databaseUrl: env.RUNCHART_DATABASE_URL || undefined },
    url: env.RUNCHART_URL || undefined,
    token: env.RUNCHART_TOKEN?.trim() || undefined,
  };
}
