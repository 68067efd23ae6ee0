import { localUser } from '../connection/local-server.ts';
import { changeAndFollow } from '../follow/change.ts';
import type { Invocation } from '../invocation.ts';

export function resume(invocation: Invocation, _options: object, id: string): Promise<number> {
  return changeAndFollow(invocation, id);
}

export function retryOne(invocation: Invocation, id: string): Promise<number> {
  return changeAndFollow(invocation, id, (workspace) => workspace.retry(id, { actor: localUser() }));
}

export function kill(invocation: Invocation, _options: object, id: string, step: string): Promise<number> {
  return changeAndFollow(invocation, id, (workspace) => workspace.kill(id, step));
}
