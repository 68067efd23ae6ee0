import { createHash, timingSafeEqual } from 'node:crypto';
import type { Context } from 'hono';
import { RunchartError } from '../../machines/errors.ts';
import { RequestError } from './problem.ts';

export const scopes = ['read', 'run', 'approve', 'admin'] as const;
export type Scope = (typeof scopes)[number];

/** Whom a token stands for. */
export interface Caller {
  /** Recorded with the answers that it gives. */
  name: string;
  scopes: readonly Scope[];
}

export type Authenticate = (token: string) => Promise<Caller | undefined>;

/** Whether a header can carry this text as a bearer token. */
export function isToken(text: unknown): text is string {
  return typeof text === 'string' && /^[\x21-\x7e]+$/.test(text);
}

/** Accepts one token, which may do everything in every workspace. */
export function adminToken(token: string, name: string): Authenticate {
  if (!isToken(token)) {
    throw new RunchartError('invalid-input', 'The admin token must be printable ASCII text with no spaces');
  }
  // Digests have one length, so the comparison gives away neither the token's length nor a prefix of it.
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = digest(token);
  return async (offered) => (timingSafeEqual(digest(offered), expected) ? { name, scopes } : undefined);
}

/** The caller of a request, if it has the scope. */
export async function authorize(c: Context, authenticate: Authenticate, scope?: Scope): Promise<Caller> {
  const token = c.req.header('Authorization')?.match(/^Bearer +(\S+)$/i)?.[1];
  if (token === undefined) throw new RequestError('unauthorized', 'Send a token as "Authorization: Bearer <token>"');
  const caller = await authenticate(token);
  if (!caller) throw new RequestError('unauthorized', 'The token is not one that this server accepts');
  if (scope && !caller.scopes.includes(scope)) {
    throw new RequestError('forbidden', `The token lacks the scope "${scope}"`);
  }
  return caller;
}
