import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { EngineOptions } from '../engine.ts';
import type { Project } from './project/project.ts';

export const projectFile = 'runchart.yaml';

export interface Settings {
  /** These options lack the project's bodies and plugins, which are loaded only by a command that needs them. */
  engine: EngineOptions & { home: string };
  project?: Project;
  /** If this is set, commands go to the server at this address, and no engine is opened on this machine. */
  url?: string;
  token?: string;
}

/** The environment wins over the project's file. A variable that is set to nothing counts as unset. */
export async function readSettings(env: NodeJS.ProcessEnv): Promise<Settings> {
  const project = existsSync(projectFile)
    ? await (await import('./project/project.ts')).readProject(projectFile)
    : undefined;
  return {
    engine: {
      ...project?.engine,
      home: resolve(env.RUNCHART_HOME || project?.engine.home || '.runchart'),
      databaseUrl: env.RUNCHART_DATABASE_URL || project?.engine.databaseUrl || undefined,
    },
    project,
    url: env.RUNCHART_URL || undefined,
    token: env.RUNCHART_TOKEN?.trim() || undefined,
  };
}
