import { type Scope, scopes, tokenScopes } from '../runtime/contract/caller.ts';

export { type Scope, scopes };

/**
 * Adds the implied scopes. Every scope but `work` implies `read`, because a change to a run is answered with the run. `admin`
 * implies all, because an admin could make a token with any scope.
 */
export function withImplied(granted: readonly Scope[]): Scope[] {
  const isImplied = (scope: Scope): boolean =>
    scope === 'read' ? granted.some((each) => each !== 'work') : scope !== 'work' && granted.includes('admin');
  return tokenScopes.filter((scope) => granted.includes(scope) || isImplied(scope));
}

/** This name is recorded for the server's own token, so no stored token may have it. */
export const adminName = 'admin';
