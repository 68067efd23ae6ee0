import type { WorkspaceClient } from '../../http/client.ts';
import { connected } from '../connection/connection.ts';
import type { Invocation } from '../invocation.ts';
import { follow } from './follow.ts';
import { topOf } from './run-tree.ts';

/** Changes a run, then follows it. For a child run, it follows the topmost run that waits for the child. */
export function changeAndFollow(
  invocation: Invocation,
  id: string,
  change?: (workspace: WorkspaceClient) => Promise<unknown>,
): Promise<number> {
  return connected(invocation, 'lasting', async (connection) => {
    // The top run is looked up first, because the change may end every run in the tree.
    const top = await connection.repeatable((workspace) => topOf(workspace, id));
    if (change) await connection.once(change);
    return follow(invocation, connection, top);
  });
}
