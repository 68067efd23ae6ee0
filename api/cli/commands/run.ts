import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { RunchartError } from '../../../machines/errors.ts';
import { didYouMean, show } from '../../../machines/template/wording.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { connected } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { everyItem } from '../every-item.ts';
import { follow } from '../follow/follow.ts';
import { parseInputs } from '../inputs.ts';
import type { Invocation } from '../invocation.ts';
import { note, oneLine, paint } from '../print/terminal.ts';
import { checkIsCurrent } from '../project/check-current.ts';
import { loadProjectTemplates } from '../project/load-once.ts';
import { saveAndWarnOfOwner } from '../project/owned-template.ts';
import { readTemplateFile, type TemplateFile } from '../template-file.ts';

interface RunOptions {
  input?: string[];
  with?: string[];
  dryRun?: boolean;
  local?: boolean;
  inspect?: boolean;
}

export async function run(invocation: Invocation, options: RunOptions, target: string): Promise<number> {
  const input = parseInputs(options.input ?? []);
  const called = await Promise.all((options.with ?? []).map(readTemplateFile));
  const found = await stat(target).catch(() => undefined);
  const file = found && !found.isDirectory() ? await readTemplateFile(target) : undefined;
  // The idempotency key makes it safe to repeat a start whose reply was lost.
  const start = {
    input,
    dryRun: options.dryRun,
    local: options.local,
    idempotencyKey: randomUUID(),
    actor: localUser(),
  };

  return connected(invocation, 'lasting', async (connection) => {
    const loadings = await loadProjectTemplates(invocation, connection);
    if (!file) checkIsCurrent(target, loadings);
    const { id, templateId, dryRun } = await connection.repeatable(async (workspace) => {
      const save = (each: TemplateFile): Promise<string> =>
        saveAndWarnOfOwner(invocation, connection, workspace, each, loadings).catch(explainForbidden);
      for (const other of called) await save(other);
      if (file) return workspace.start(await save(file), start);
      return workspace.start(target, start).catch(async (error) => {
        if (!(error instanceof RunchartError && error.code === 'not-found')) throw error;
        const hint = await suggestTemplate(workspace, target);
        throw new RunchartError(
          'not-found',
          `"${target}" is neither a file nor the id of a saved template${hint && `.${hint}`}`,
        );
      });
    });
    note(paint('bold', oneLine(templateId)), paint('dim', `  ${dryRun ? 'dry run' : 'run'} ${id}`));
    if (!options.inspect) return follow(invocation, connection, id);

    const { withInspector } = await import('../inspector/server.ts');
    return withInspector(connection, id, invocation.signal, async (url) => {
      note('Inspect it at ', paint('cyan', url));
      const exitCode = await follow(invocation, connection, id);
      note(paint('dim', `\nStill serving ${url} until Ctrl-C.`));
      return exitCode;
    });
  });
}

function explainForbidden(error: unknown): never {
  if (!(error instanceof RunchartError && error.code === 'forbidden')) throw error;
  const advice = 'Running a file saves it as a template. To run a template that is already saved, give its id';
  throw new RunchartError('forbidden', `${error.message}. ${advice}`);
}

/** Suggests an id that is spelled like the target, or else one that begins with it. */
async function suggestTemplate(workspace: WorkspaceClient, target: string): Promise<string> {
  // A failure to find a hint must not hide the error that the hint is for.
  const templates = await everyItem((page) => workspace.listTemplates(page)).catch(() => []);
  const ids = templates.map(({ id }) => id);
  const longer = ids.find((id) => id !== target && id.startsWith(target));
  return didYouMean(target, ids) || (longer === undefined ? '' : ` Did you mean ${show(longer)}?`);
}
