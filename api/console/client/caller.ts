import { createContext, use } from 'react';
import type { Scope } from '../../scopes.ts';

/** What `GET /v1/me` gives. */
export interface Caller {
  name: string;
  scopes: Scope[];
  workspace: string | null;
}

export const CallerContext = createContext<Caller>({ name: '', scopes: [], workspace: null });

/** Says why the user may not do something that needs this scope, or returns undefined if they may. */
export function useLack(scope: Scope): string | undefined {
  return use(CallerContext).scopes.includes(scope) ? undefined : `Your token lacks the scope "${scope}"`;
}
