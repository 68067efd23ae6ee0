import type { Issue } from './template/issue.ts';

export type ErrorCode =
  /** The template was refused; `issues` lists every problem. */
  | 'invalid-template'
  /** An argument, an option or a run's input is missing or ill-formed. */
  | 'invalid-input'
  /** An answer breaks the schema that its step asks for. */
  | 'invalid-output'
  | 'limit'
  | 'not-found'
  /** The status of the run, step or task does not allow this. */
  | 'conflict'
  | 'template-disabled'
  | 'unknown-body'
  /** A built-in template needs something that the workspace lacks, such as an agent. */
  | 'not-configured'
  /** A webhook's signature is missing or wrong. */
  | 'bad-signature'
  | 'home-locked'
  | 'database-too-new'
  /** The database did not answer, so nothing was acknowledged. */
  | 'database-unavailable'
  | 'engine-closed';

/** Every refusal that Runchart gives. Programs branch on `code`; the message is for people. */
export class RunchartError extends Error {
  override readonly name = 'RunchartError';
  readonly code: ErrorCode;
  readonly issues?: Issue[];

  constructor(code: ErrorCode, message: string, options: { issues?: Issue[]; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    if (options.issues) this.issues = options.issues;
  }
}

/** The text of whatever was thrown. */
export function messageOf(thrown: unknown): string {
  try {
    return String(thrown instanceof Error ? thrown.message || thrown.name : thrown);
  } catch {
    return 'a value that cannot be shown as text was thrown';
  }
}
