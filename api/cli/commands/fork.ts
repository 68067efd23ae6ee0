import { connected } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { follow } from '../follow/follow.ts';
import type { Invocation } from '../invocation.ts';
import { note, oneLine, paint } from '../print/terminal.ts';
import { parseData } from './supply.ts';

interface ForkFlags {
  from?: string;
  state?: string;
  latest?: boolean;
}

export function fork(invocation: Invocation, { from, state, latest }: ForkFlags, original: string): Promise<number> {
  // The engine refuses JSON that is no object.
  const changes = state === undefined ? undefined : (parseData(state, '--state') as Record<string, unknown>);
  return connected(invocation, 'lasting', async (connection) => {
    const { id, templateId } = await connection.once((workspace) =>
      workspace.fork(original, { fromStep: from, state: changes, latest, actor: localUser() }),
    );
    note(paint('bold', oneLine(templateId)), paint('dim', `  run ${id}, forked from ${original}`));
    return follow(invocation, connection, id);
  });
}
