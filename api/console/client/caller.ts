import { createContext, use } from 'react';
import type { Scope } from '../../scopes.ts';

/** What `GET /v1/me` gives. */
export interface Caller {
  name: string;
  scopes: Scope[];
  workspace: string | null;
}

export const CallerContext = createContext<Caller>({ name: '', scopes: [], workspace: null });

/** Why the user may not do what needs this scope, or undefined if they may. */
export function useLack(scope: Scope): string | undefined {
  return use(CallerContext).scopes.includes(scope) ? undefined : `Your token lacks the scope "${scope}"`;
}
