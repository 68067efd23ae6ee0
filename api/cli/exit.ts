export const ExitCode = {
  ok: 0,
  /** The run failed or was cancelled, or `check` has warnings. */
  failed: 1,
  /** The command could not do what was asked: a wrong call or template, or no database to work on. */
  refused: 2,
  /** The run, or a child of it, waits for something from outside. */
  waiting: 3,
} as const;

/** A refusal that the command line makes by itself. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}
