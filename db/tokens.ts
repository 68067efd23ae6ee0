import { and, asc, eq, gt, isNull, sql } from 'drizzle-orm';
import type { Orm } from './database.ts';
import { tokens } from './schema/tokens.ts';

export type TokenRow = typeof tokens.$inferSelect;

/** Inserts a token. Returns undefined if an unrevoked token already has its name. */
export async function insertToken(orm: Orm, token: typeof tokens.$inferInsert): Promise<TokenRow | undefined> {
  return (await orm.insert(tokens).values(token).onConflictDoNothing().returning())[0];
}

export function listTokens(orm: Orm, workspace: string, after: string | undefined, limit: number): Promise<TokenRow[]> {
  return orm
    .select()
    .from(tokens)
    .where(and(eq(tokens.workspace, workspace), after === undefined ? undefined : gt(tokens.id, after)))
    .orderBy(asc(tokens.id))
    .limit(limit);
}

export async function findTokenInForce(orm: Orm, hash: string): Promise<TokenRow | undefined> {
  const inForce = and(eq(tokens.hash, hash), isNull(tokens.revokedAt));
  return (await orm.select().from(tokens).where(inForce))[0];
}

/** Revokes a token. Revoking it again keeps the time of the first revocation. */
export async function revokeToken(orm: Orm, workspace: string, id: string): Promise<TokenRow | undefined> {
  const [revoked] = await orm
    .update(tokens)
    .set({ revokedAt: sql`coalesce(${tokens.revokedAt}, now())` })
    .where(and(eq(tokens.workspace, workspace), eq(tokens.id, id)))
    .returning();
  return revoked;
}
