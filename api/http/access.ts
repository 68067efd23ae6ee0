import { createHash, timingSafeEqual } from 'node:crypto';
import type { Context } from 'hono';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Caller as OperationCaller } from '../../runtime/contract/caller.ts';
import type { Engine } from '../engine.ts';
import { type Scope, scopes, withImplied } from '../scopes.ts';
import { isToken } from './bearer-token.ts';
import { RequestError } from './problem.ts';

export interface Caller extends OperationCaller {
  /** Checks the credentials again, so that a long response can end when they are revoked or expire. */
  isRevoked?(): Promise<boolean>;
}

/** `token` is the request's bearer token, which is empty if it has none. */
export type Authenticate = (token: string, request: Request) => Promise<Caller | undefined>;

/** Accepts one token, which may do everything in every workspace. With `isPerson`, the name is that of a person. */
export function adminToken(token: string, name: string, { isPerson = false } = {}): Authenticate {
  if (!isToken(token)) {
    throw new RunchartError('invalid-input', 'The admin token must be printable ASCII text with no spaces');
  }
  // Digests have one length, so the comparison gives away neither the token's length nor a prefix of it.
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = digest(token);
  const caller = { name, scopes, isAdminToken: !isPerson };
  return async (offered) => (timingSafeEqual(digest(offered), expected) ? caller : undefined);
}

/** Accepts the tokens that the engine has stored. They are read for each request, so that revoking works at once. */
export function storedTokens(engine: Engine): Authenticate {
  return async (secret) => {
    const token = await engine.verifyToken(secret);
    if (!token) return undefined;
    const isRevoked = async (): Promise<boolean> => !(await engine.verifyToken(secret));
    const { name, groups, queues, workspace } = token;
    return { name, groups, queues, scopes: withImplied(token.scopes), workspace, isRevoked };
  };
}

/** Accepts the tokens of tasks. */
export function taskTokens(service: AgentTaskService | undefined): Authenticate {
  return async (token) => {
    const task = token === '' ? undefined : await service?.taskOfToken(token);
    return task && { name: task.claimedBy ?? task.id, scopes: [], workspace: task.workspace, taskId: task.id };
  };
}

/** Accepts whomever the first of these accepts. */
export function firstOf(...ways: (Authenticate | undefined)[]): Authenticate {
  return async (token, request) => {
    for (const authenticate of ways) {
      const caller = await authenticate?.(token, request);
      if (caller) return caller;
    }
    return undefined;
  };
}

const callers = new WeakMap<Context, Caller>();

/** Returns the caller that `authorize` accepted for this request. */
export function callerOf(c: Context): Caller | undefined {
  return callers.get(c);
}

/** Returns the caller of a request. It throws if the token is missing or unknown, or lacks the scope. */
export async function authorize(c: Context, authenticate: Authenticate, scope?: Scope): Promise<Caller> {
  const token = c.req.header('Authorization')?.match(/^Bearer +(\S+)$/i)?.[1] ?? '';
  const caller = await authenticate(token, c.req.raw);
  if (!caller && token === '')
    throw new RequestError('unauthorized', 'Send a token as "Authorization: Bearer <token>"');
  if (!caller) throw new RequestError('unauthorized', 'The token is not one that this server accepts');
  if (scope) requireScope(caller, scope);
  callers.set(c, caller);
  return caller;
}

export function requireScope({ scopes, taskId }: Caller, scope: Scope): void {
  if (taskId !== undefined) throw new RequestError('forbidden', "A task's token reaches its own task and nothing else");
  if (!scopes.includes(scope) && !scopes.includes('admin'))
    throw new RequestError('forbidden', `The token lacks the scope "${scope}"`);
}

/** Returns the name of the workspace that a request is for. `named` is the value of its X-Workspace header. */
export function workspaceFor({ workspace }: Caller, named: string | undefined): string {
  if (workspace !== undefined && named !== undefined && named !== workspace) {
    throw new RequestError('forbidden', `The token belongs to the workspace "${workspace}", and reaches no other`);
  }
  return workspace ?? named ?? 'default';
}
