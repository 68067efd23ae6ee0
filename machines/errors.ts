import type { z } from 'zod';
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
  /** This person may not do this, such as answer a gate that names other approvers. */
  | 'forbidden'
  | 'template-disabled'
  | 'unknown-body'
  /** A built-in template needs something that the workspace lacks, such as an agent, or a template needs workers. */
  | 'not-configured'
  /** A webhook's signature is missing or wrong. */
  | 'bad-signature'
  | 'home-locked'
  | 'database-too-new'
  /** The database did not answer, so nothing was acknowledged. */
  | 'database-unavailable'
  /** The storage of artifacts did not answer, or a disk is full. The same request may work later. */
  | 'storage-unavailable'
  /** Temporal did not answer, or refused the request. */
  | 'temporal-unavailable'
  /** The engine has too much in memory to take this now. Nothing was done, so it can be sent again. */
  | 'busy'
  | 'engine-closed';

const maxMessageLength = 16 * 1024;
/** A run that has very many errors keeps this much of each further one. */
export const shortErrorLength = 200;
const maxListedIssues = 50;

/** A long message loses its middle, because its start says what failed and its end often says why. */
export function shorten(message: string, maxLength = maxMessageLength): string {
  const half = maxLength / 2;
  return message.length > maxLength + 1 ? `${message.slice(0, half)}…${message.slice(-half)}` : message;
}

/**
 * Runchart throws this error for everything that it refuses. Programs branch on `code`, and the message is for people.
 */
export class RunchartError extends Error {
  override readonly name = 'RunchartError';
  readonly code: ErrorCode;
  readonly issues?: Issue[];

  constructor(code: ErrorCode, message: string, options: { issues?: Issue[]; cause?: unknown } = {}) {
    super(shorten(message), options);
    this.code = code;
    if (options.issues) this.issues = options.issues;
  }
}

/** Joins a zod error's issues into one text, each after the path to its value. */
export function issuesInWords(error: z.ZodError, root: string[] = []): string {
  const inWords = ({ path, message }: z.core.$ZodIssue): string =>
    [[...root, ...path].join('.'), message].filter(Boolean).join(': ');
  const unlisted = error.issues.length - maxListedIssues;
  const listed = error.issues.slice(0, maxListedIssues).map(inWords);
  return [...listed, ...(unlisted > 0 ? [`and ${unlisted} more`] : [])].join('; ');
}

/** Returns the message of any thrown value, and never throws itself. */
export function messageOf(thrown: unknown): string {
  try {
    if (typeof thrown !== 'object' || thrown === null) return String(thrown);
    const { message } = thrown as { message?: unknown };
    if (typeof message === 'string' && message !== '') return message;
    // This is how Node says that each of a host's addresses has refused a connection.
    if (thrown instanceof AggregateError && thrown.errors.length > 0) return thrown.errors.map(messageOf).join('; ');
    return thrown instanceof Error ? thrown.name : JSON.stringify(thrown);
  } catch {
    return 'a value that cannot be shown as text was thrown';
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is RunchartError {
  return error instanceof RunchartError && error.code === code;
}

export function noSuch(
  thing: 'run' | 'template' | 'token' | 'step' | 'trigger' | 'delivery' | 'artifact',
  id: unknown,
): RunchartError {
  return new RunchartError('not-found', `There is no ${thing} ${JSON.stringify(String(id).slice(0, 200))}`);
}
