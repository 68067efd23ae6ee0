import { and, asc, eq, gt, isNull, lte, or, sql } from 'drizzle-orm';
import type { Orm } from './database.ts';
import { tokens } from './schema/tokens.ts';

export type TokenRow = typeof tokens.$inferSelect;

/** Inserts a token. Returns undefined if a token that is in force already has its name. */
export async function insertToken(
  orm: Orm,
  token: typeof tokens.$inferInsert,
  lifetimeMs: number | undefined,
): Promise<TokenRow | undefined> {
  // A name is unique among the unrevoked tokens, so an expired token gives up its name by being revoked.
  const hasName = and(eq(tokens.workspace, token.workspace), eq(tokens.name, token.name), isNull(tokens.revokedAt));
  await orm
    .update(tokens)
    .set({ revokedAt: sql`${tokens.expiresAt}` })
    .where(and(hasName, lte(tokens.expiresAt, sql`now()`)));
  const expiresAt = lifetimeMs === undefined ? null : sql`now() + make_interval(secs => ${lifetimeMs / 1000})`;
  return (
    await orm
      .insert(tokens)
      .values({ ...token, expiresAt })
      .onConflictDoNothing()
      .returning()
  )[0];
}

export function listTokens(orm: Orm, workspace: string, after: string | undefined, limit: number): Promise<TokenRow[]> {
  return orm
    .select()
    .from(tokens)
    .where(and(eq(tokens.workspace, workspace), after === undefined ? undefined : gt(tokens.id, after)))
    .orderBy(asc(tokens.id))
    .limit(limit);
}

export async function listQueuesOfTokens(orm: Orm, workspace: string): Promise<string[]> {
  const rows = await orm
    .selectDistinct({ queue: sql<string>`unnest(${tokens.queues})` })
    .from(tokens)
    .where(and(eq(tokens.workspace, workspace), isNull(tokens.revokedAt)));
  return rows.map(({ queue }) => queue);
}

export async function findTokenInForce(orm: Orm, hash: string): Promise<TokenRow | undefined> {
  const unexpired = or(isNull(tokens.expiresAt), gt(tokens.expiresAt, sql`now()`));
  const inForce = and(eq(tokens.hash, hash), isNull(tokens.revokedAt), unexpired);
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
