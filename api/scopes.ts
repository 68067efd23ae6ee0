import { type Scope, scopes } from '../runtime/contract/caller.ts';

export { type Scope, scopes };

/**
 * Adds the implied scopes. Every scope implies `read`, because a change to a run is answered with the run. `admin`
 * implies all, because an admin could make a token with any scope.
 */
export function withImplied(granted: readonly Scope[]): Scope[] {
  return scopes.filter(
    (scope) => (scope === 'read' && granted.length > 0) || granted.includes(scope) || granted.includes('admin'),
  );
}

/** This name is recorded for the server's own token, so no stored token may have it. */
export const adminName = 'admin';
