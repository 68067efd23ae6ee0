import type { WorkspaceClient } from '../../http/client.ts';
import { connected } from '../connection/connection.ts';
import type { Invocation } from '../invocation.ts';
import { follow } from './follow.ts';
import { topOf } from './run-tree.ts';

/** Changes a run, then follows it. For a child, it follows the run at the top that waits for it. */
export function changeAndFollow(
  invocation: Invocation,
  id: string,
  change?: (workspace: WorkspaceClient) => Promise<unknown>,
): Promise<number> {
  return connected(invocation, 'lasting', async (connection) => {
    // Found first, because the change may end them all.
    const top = await connection.repeatable((workspace) => topOf(workspace, id));
    if (change) await connection.once(change);
    return follow(invocation, connection, top);
  });
}
