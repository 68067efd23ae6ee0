import { findTemplateOfRun } from '../../db/runs.ts';
import { noSuch } from '../../machines/errors.ts';
import { isRunId } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';

/** Finds out which version of which template a run follows, without loading the run. */
export async function requireRunTemplate(
  { database }: Pick<Node, 'database'>,
  workspace: string,
  id: string,
): Promise<{ templateId: string; templateVersion: number }> {
  const found = isRunId(id) ? await findTemplateOfRun(database.orm, { workspace, id }) : undefined;
  if (!found) throw noSuch('run', id);
  return found;
}
