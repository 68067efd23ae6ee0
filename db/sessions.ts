// Expiry is decided by the database's clock, on which all nodes agree. Each insert also clears out the expired rows.
import { and, eq, gt, lte, type SQL, sql } from 'drizzle-orm';
import type { Orm } from './database.ts';
import { pendingSignIns, sessions } from './schema/sessions.ts';

export type Session = Omit<typeof sessions.$inferSelect, 'expiresAt'>;
export type PendingSignIn = Omit<typeof pendingSignIns.$inferSelect, 'expiresAt'>;

const now = sql`now()`;
const after = (ms: number): SQL => sql`now() + make_interval(secs => ${ms / 1000})`;

export async function insertSession(orm: Orm, session: Session, lifetimeMs: number): Promise<void> {
  await orm.delete(sessions).where(lte(sessions.expiresAt, now));
  await orm.insert(sessions).values({ ...session, expiresAt: after(lifetimeMs) });
}

export async function findSession(orm: Orm, hash: string): Promise<Session | undefined> {
  return (
    await orm
      .select()
      .from(sessions)
      .where(and(eq(sessions.hash, hash), gt(sessions.expiresAt, now)))
  )[0];
}

export async function deleteSession(orm: Orm, hash: string): Promise<void> {
  await orm.delete(sessions).where(eq(sessions.hash, hash));
}

export async function insertPendingSignIn(orm: Orm, pending: PendingSignIn, lifetimeMs: number): Promise<void> {
  await orm.delete(pendingSignIns).where(lte(pendingSignIns.expiresAt, now));
  await orm.insert(pendingSignIns).values({ ...pending, expiresAt: after(lifetimeMs) });
}

/** Deletes a pending sign-in and returns it, so that of two requests only one gets it. */
export async function takePendingSignIn(orm: Orm, hash: string): Promise<PendingSignIn | undefined> {
  const unexpired = and(eq(pendingSignIns.hash, hash), gt(pendingSignIns.expiresAt, now));
  return (await orm.delete(pendingSignIns).where(unexpired).returning())[0];
}
