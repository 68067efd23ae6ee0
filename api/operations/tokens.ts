import { createHash, randomBytes } from 'node:crypto';
import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import * as db from '../../db/tokens.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import { duration } from '../../machines/template/duration.ts';
import { queueName } from '../../machines/template/placement.ts';
import { type Scope, tokenScopes } from '../../runtime/contract/caller.ts';
import { badCursor, lookupId, pageOf, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { isRunId as isId } from '../../runtime/names.ts';
import type { Token } from '../engine.ts';
import { adminName } from '../scopes.ts';
import { engineOperation } from './define.ts';

/** The prefix lets secret scanners find a token, and lets any other text be refused without a query. */
const prefix = 'rct_';

const scopeList = z.array(z.enum(tokenScopes)).min(1).readonly();
// A token's name is recorded in runs' histories, so it must not be able to look like another name.
const tokenName = z
  .string()
  .regex(
    /^\w[\w.@+-]{0,99}$/,
    'Expected up to 100 ASCII letters, digits and _ . @ + -, with none of the last four first',
  )
  .refine((name) => name.toLowerCase() !== adminName, `"${adminName}" stands for the server's own token`);
const groupName = z
  .string()
  .regex(/^[^\p{C}\p{Z}](?:[^\p{C}]{0,198}[^\p{C}\p{Z}])?$/u, 'Expected a name of up to 200 printable characters');
const maxLifetimeMs = 3650 * 86_400_000;

const tokenFields = {
  id: z.string(),
  name: z.string(),
  scopes: scopeList.unwrap(),
  groups: z.array(z.string()),
  queues: z.array(z.string()).optional().describe('With the scope work, the queues that it reaches'),
  workspace: z.string(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().nullable(),
  revokedAt: z.iso.datetime().nullable(),
};
const tokenSchema = z.object(tokenFields).meta({ id: 'Token' });

const createToken = engineOperation({
  name: 'createToken',
  summary: 'Make a token for this workspace. Its secret is given only now',
  scope: 'admin',
  input: z.strictObject({
    name: tokenName,
    scopes: scopeList,
    groups: z.array(groupName).max(100).readonly().default([]),
    queues: z.array(queueName).max(100).readonly().default([]),
    expires: duration(z.int().min(1).max(maxLifetimeMs, 'must be at most 3650d')).optional(),
  }),
  output: z.object({ ...tokenFields, token: z.string() }),
  async handler({ name, scopes: granted, groups, queues, expires }, { service: { database }, workspace }) {
    if (granted.includes('work') !== queues.length > 0) {
      throw new RunchartError(
        'invalid-input',
        'The scope "work" and queues go together, as in --scope work --queue gpu',
      );
    }
    const token = prefix + randomBytes(32).toString('base64url');
    const row = await db.insertToken(
      database.orm,
      {
        workspace,
        id: timeOrderedId(),
        name,
        hash: hashOf(token),
        scopes: tokenScopes.filter((scope) => granted.includes(scope)),
        groups: [...new Set(groups)],
        queues: [...new Set(queues)],
      },
      expires,
    );
    if (!row) {
      throw new RunchartError('conflict', `A token called "${name}" is in force. Revoke it, or take another name`);
    }
    return { ...viewToken(row), token };
  },
  http: {
    method: 'post',
    path: '/v1/tokens',
    status: 201,
    // The name is left to the method, so a bad one is a 422 and not a 400.
    body: z.strictObject({
      name: z.string(),
      scopes: tokenFields.scopes,
      groups: tokenFields.groups.optional(),
      queues: tokenFields.queues,
      expires: z.union([z.number(), z.string()]).optional().describe('Milliseconds, or a duration such as 90d'),
    }),
    serve: async ({ run, input }) =>
      Response.json(await run(input), { status: 201, headers: { 'Cache-Control': 'no-store' } }),
  },
});

const listTokens = engineOperation({
  name: 'listTokens',
  summary: 'List the tokens, oldest first, with those that were revoked',
  scope: 'admin',
  input: pageQuery(z.string().refine(isId, badCursor)),
  output: pageSchema(tokenSchema),
  async handler({ limit, cursor }, { service: { database }, workspace }) {
    const rows = await db.listTokens(database.orm, workspace, cursor, limit + 1);
    return pageOf(rows.map(viewToken), limit, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/tokens' },
});

const revokeToken = engineOperation({
  name: 'revokeToken',
  summary: 'Revoke a token, and end its streams',
  scope: 'admin',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  output: tokenSchema,
  async handler({ id }, { service: { database }, workspace }) {
    const row = isId(id) ? await db.revokeToken(database.orm, workspace, id) : undefined;
    if (!row) throw noSuch('token', id);
    return viewToken(row);
  },
  http: { method: 'delete', path: '/v1/tokens/{id}' },
});

const verifyToken = engineOperation({
  name: 'verifyToken',
  summary: 'Find the token that has this secret, in any workspace, unless it was revoked or has expired',
  scope: 'admin',
  mutates: false,
  methodOn: 'engine',
  input: z.strictObject({ secret: lookupId }),
  positional: ['secret'],
  async handler({ secret }, { service: { database } }) {
    if (typeof secret !== 'string' || !secret.startsWith(prefix)) return undefined;
    const row = await db.findTokenInForce(database.orm, hashOf(secret));
    return row && viewToken(row);
  },
});

export const tokenOperations = [createToken, listTokens, revokeToken, verifyToken];

function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('base64url');
}

function viewToken({
  id,
  name,
  workspace,
  scopes,
  groups,
  queues,
  createdAt,
  expiresAt,
  revokedAt,
}: db.TokenRow): Token {
  return {
    id,
    name,
    workspace,
    scopes: scopes as Scope[],
    groups,
    ...(queues.length > 0 && { queues }),
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}
