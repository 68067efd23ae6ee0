import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { RunchartError } from '../../../machines/errors.ts';
import { connected } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { follow } from '../follow/follow.ts';
import { parseInputs } from '../inputs.ts';
import type { Invocation } from '../invocation.ts';
import { note, oneLine, paint } from '../print/terminal.ts';
import { checkIsCurrent } from '../project/check-current.ts';
import { loadProjectTemplates } from '../project/load-once.ts';
import { readTemplateFile, saveTemplateFile } from '../template-file.ts';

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
      for (const other of called) await saveTemplateFile(workspace, other);
      if (file) return workspace.start(await saveTemplateFile(workspace, file), start);
      return workspace.start(target, start).catch((error) => {
        if (!(error instanceof RunchartError && error.code === 'not-found')) throw error;
        throw new RunchartError('not-found', `"${target}" is neither a file nor the id of a saved template`);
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
