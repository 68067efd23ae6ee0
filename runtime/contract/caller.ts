export const scopes = ['read', 'run', 'approve', 'admin'] as const;
export type Scope = (typeof scopes)[number];

/** The owner of the token that a request came with. */
export interface Caller {
  /** This name is recorded with the answers that the caller gives. */
  name: string;
  /** The granted scopes, and those that they imply. */
  scopes: readonly Scope[];
  /** The only workspace that the token can reach. The admin token has none, and reaches all. */
  workspace?: string;
  /** A task's token has no scopes, and can reach only the task with this id. */
  taskId?: string;
}
