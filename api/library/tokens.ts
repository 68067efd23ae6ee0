import { createHash, randomBytes } from 'node:crypto';
import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import { findTokenInForce, insertToken, listTokens, revokeToken, type TokenRow } from '../../db/tokens.ts';
import { RunchartError } from '../../machines/errors.ts';
import { isRunId as isId } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import { noSuch } from '../../runtime/refusals.ts';
import type { Token, Workspace } from '../engine.ts';
import { adminName, type Scope, scopes } from '../scopes.ts';
import { parseArgument } from './options.ts';
import { badCursor, pageLimit, pageOf } from './paging.ts';

/** It lets secret scanners find a token, and lets a request with any other text be refused without a query. */
const prefix = 'rct_';

const tokenRequest = z.strictObject({
  // A name stands in runs' histories, where it must not be able to pass for another.
  name: z
    .string()
    .regex(
      /^\w[\w.@+-]{0,99}$/,
      'Expected up to 100 ASCII letters, digits and _ . @ + -, with none of the last four first',
    )
    .refine((name) => name.toLowerCase() !== adminName, `"${adminName}" stands for the server's own token`),
  scopes: z.array(z.enum(scopes)).min(1),
});
const tokenQuery = z.strictObject({ limit: pageLimit, cursor: z.string().refine(isId, badCursor).optional() });

type TokenMethods = Pick<Workspace, 'createToken' | 'listTokens' | 'revokeToken'>;

export function tokenMethods({ database }: Node, workspace: string): TokenMethods {
  return {
    async createToken(request) {
      const { name, scopes: asked } = parseArgument(tokenRequest, request, 'token');
      const token = prefix + randomBytes(32).toString('base64url');
      const row = await insertToken(database.orm, {
        ...{ workspace, id: timeOrderedId(), name, hash: hashOf(token) },
        scopes: scopes.filter((scope) => asked.includes(scope)),
      });
      if (!row)
        throw new RunchartError('conflict', `A token called "${name}" is in force. Revoke it, or take another name`);
      return { ...viewOf(row), token };
    },
    async listTokens(query) {
      const { limit, cursor } = parseArgument(tokenQuery, query ?? {}, 'query');
      const rows = await listTokens(database.orm, workspace, cursor, limit + 1);
      return pageOf(rows.map(viewOf), limit, ({ id }) => id);
    },
    async revokeToken(id) {
      const row = isId(id) ? await revokeToken(database.orm, workspace, id) : undefined;
      if (!row) throw noSuch('token', id);
      return viewOf(row);
    },
  };
}

export async function verifyToken({ database }: Node, secret: unknown): Promise<Token | undefined> {
  if (typeof secret !== 'string' || !secret.startsWith(prefix)) return undefined;
  const row = await findTokenInForce(database.orm, hashOf(secret));
  return row && viewOf(row);
}

function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('base64url');
}

function viewOf({ id, name, workspace, scopes, createdAt, revokedAt }: TokenRow): Token {
  return {
    ...{ id, name, workspace },
    scopes: scopes as Scope[],
    createdAt: createdAt.toISOString(),
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}
