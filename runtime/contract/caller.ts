export const scopes = ['read', 'run', 'approve', 'admin'] as const;
/** Only a stored token can have the scope `work`, which is a worker's and reaches nothing else. */
export const tokenScopes = [...scopes, 'work'] as const;
export type Scope = (typeof tokenScopes)[number];

/** Who sent a request: the owner of its token, or the person who signed in. */
export interface Caller {
  /** This name is recorded with the answers that the caller gives. */
  name: string;
  /** The groups that the caller is in, which a gate's `approvers` can name. */
  groups?: readonly string[];
  /** The admin token stands for no person, so it is never one of a gate's `approvers` and counts toward no quorum. */
  isAdminToken?: boolean;
  /** The granted scopes, and those that they imply. */
  scopes: readonly Scope[];
  /** With the scope `work`, the token reaches the calls on these queues. */
  queues?: readonly string[];
  /** The only workspace that the token can reach. The admin token has none, and reaches all. */
  workspace?: string;
  /** A task's token has no scopes, and can reach only the task with this id. */
  taskId?: string;
}
