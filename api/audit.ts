import type { AuditDetails, AuditOutcome } from '../db/values/audit.ts';
import type { PageQuery } from '../runtime/contract/schemas.ts';

export interface AuditEntry {
  id: string;
  at: string;
  /** This is null for a trigger, and for a call of the library that named nobody. */
  actor: string | null;
  /** The name of the library's method, or `signIn`, `signOut` or `delegateTask`. */
  operation: string;
  /** The id of the run, template, token or other record that the operation was about. */
  target: string | null;
  details: AuditDetails;
  outcome: AuditOutcome;
}

export interface AuditFilter extends PageQuery {
  actor?: string;
  operation?: string;
  target?: string;
  /** A time in ISO 8601, or a duration before now such as `2d`. */
  since?: Date | string;
  until?: Date | string;
}
