import { STATUS_CODES } from 'node:http';
import { type ErrorCode, RunchartError, shorten } from '../../machines/errors.ts';
import type { Issue } from '../../machines/template/issue.ts';

/** A response has one of the engine's error codes, or one of the codes that only HTTP has. */
export type ProblemCode = ErrorCode | 'invalid-request' | 'unauthorized' | 'provider-unavailable' | 'internal';

/** An error as RFC 9457 shapes it. Programs branch on `code`; `detail` is for people. */
export interface Problem {
  title: string;
  status: number;
  code: ProblemCode;
  detail: string;
  issues?: Issue[];
}

const statuses: Record<ProblemCode, number> = {
  'invalid-request': 400,
  unauthorized: 401,
  'bad-signature': 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'template-disabled': 409,
  'not-configured': 409,
  'invalid-template': 422,
  'invalid-input': 422,
  'invalid-output': 422,
  'unknown-body': 422,
  limit: 422,
  internal: 500,
  'provider-unavailable': 502,
  'home-locked': 503,
  'database-too-new': 503,
  'database-unavailable': 503,
  'storage-unavailable': 503,
  'temporal-unavailable': 503,
  busy: 503,
  'engine-closed': 503,
};

/** A refusal of the request itself, before the engine has seen it. */
export class RequestError extends Error {
  override readonly name = 'RequestError';
  readonly code: ProblemCode;
  readonly status: number;

  constructor(code: ProblemCode, message: string, status = statuses[code]) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export function problem(code: ProblemCode, detail: string, status = statuses[code]): Problem {
  return { title: STATUS_CODES[status] ?? 'Error', status, code, detail: shorten(detail) };
}

/** Describes an error for the response. An unexpected error is a bug, so its text goes only to the log. */
export function problemOf(error: unknown): Problem {
  if (error instanceof RequestError) return problem(error.code, error.message, error.status);
  if (error instanceof RunchartError)
    return { ...problem(error.code, error.message), issues: error.issues && firstIssues(error.issues) };
  return problem('internal', 'Runchart failed unexpectedly. Its log has the cause.');
}

const maxIssueBytes = 40 * 1024;

/** Keeps as many of a template's issues as fit in a short reply. Errors are kept before warnings. */
function firstIssues(issues: readonly Issue[]): Issue[] {
  const kept = new Set<Issue>();
  let bytes = 0;
  for (const issue of issues.toSorted((a, b) => a.severity.localeCompare(b.severity))) {
    bytes += Buffer.byteLength(JSON.stringify(issue));
    if (bytes > maxIssueBytes) break;
    kept.add(issue);
  }
  const listed = issues.filter((issue) => kept.has(issue));
  if (listed.length === issues.length) return listed;
  const message = `${issues.length - listed.length} more problems are not listed.`;
  return [...listed, { severity: 'warning', code: 'limit', message }];
}

export function problemResponse(body: Problem): Response {
  const headers = new Headers({ 'Content-Type': 'application/problem+json' });
  if (body.code === 'unauthorized') headers.set('WWW-Authenticate', 'Bearer');
  if (body.status === 503) headers.set('Retry-After', '1');
  return new Response(JSON.stringify(body), { status: body.status, headers });
}
