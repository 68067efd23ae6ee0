import type { Connection } from '../connection/connection.ts';
import type { Invocation } from '../invocation.ts';
import { printIssues } from '../template-file.ts';
import type { Loading } from './template-loader.ts';

/** Saves the project's templates for a command that is about to use them, and prints their errors. */
export async function loadProjectTemplates({ settings }: Invocation, connection: Connection): Promise<Loading[]> {
  const { project } = settings;
  // A remote server has its own templates, which this project's files must not overwrite.
  if (!project || connection.place === 'server') return [];
  const { TemplateLoader } = await import('./template-loader.ts');
  const loadings = await connection.repeatable(async (workspace) => {
    const all: Loading[] = [];
    for await (const loading of new TemplateLoader(project, workspace).loadAll()) all.push(loading);
    return all;
  });
  for (const loading of loadings) if (loading.outcome === 'refused') printIssues(loading.file, loading.issues);
  return loadings;
}
