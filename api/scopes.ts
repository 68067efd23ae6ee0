import { type Scope, scopes } from '../runtime/contract/caller.ts';

export { type Scope, scopes };

/** Whoever moves a run is given it in reply, so every scope reads. An admin could make a token with any other. */
export function withImplied(granted: readonly Scope[]): Scope[] {
  return scopes.filter((scope) => scope === 'read' || granted.includes(scope) || granted.includes('admin'));
}

/** What is recorded for the server's own token, and so is no stored token's name. */
export const adminName = 'admin';
