import { connected } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { ExitCode } from '../exit.ts';
import { changeAndFollow } from '../follow/change.ts';
import { follow } from '../follow/follow.ts';
import { noteNewerVersion } from '../follow/newer-version.ts';
import { topOf } from '../follow/run-tree.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { note, paint } from '../print/terminal.ts';

export function resume(invocation: Invocation, _options: object, id: string): Promise<number> {
  return changeAndFollow(invocation, id);
}

export function retryOne(invocation: Invocation, id: string): Promise<number> {
  return connected(invocation, 'lasting', async (connection) => {
    const top = await connection.repeatable((workspace) => topOf(workspace, id));
    const run = await connection.once((workspace) => workspace.retry(id, { actor: localUser() }));
    const isOutdated = await noteNewerVersion(invocation, connection, run);
    const exitCode = await follow(invocation, connection, top);
    // Without a server, nothing has saved a project's file that was edited since the run began.
    if (exitCode === ExitCode.failed && !isOutdated && invocation.settings.project && connection.place === 'here') {
      note(
        `A retry keeps version ${run.templateVersion} of the template. If you have edited its file, save it and fork the run:`,
      );
      note('  ', paint('cyan', commandLine(invocation, 'templates', ['list'])));
      note('  ', paint('cyan', commandLine(invocation, 'fork', [id], { latest: true })));
    }
    return exitCode;
  });
}

export function kill(invocation: Invocation, _options: object, id: string, step: string): Promise<number> {
  return changeAndFollow(invocation, id, (workspace) => workspace.kill(id, step));
}
