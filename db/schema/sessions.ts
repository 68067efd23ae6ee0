import { text } from 'drizzle-orm/pg-core';
import { instant, runchart } from './base.ts';

/** A session holds no scopes. They follow from its groups at each request, so a change of the mapping applies at once. */
export const sessions = runchart.table('sessions', {
  /** This is the SHA-256 of the cookie's secret, together with the provider that the person signed in at. */
  hash: text('hash').primaryKey(),
  name: text('name').notNull(),
  groups: text('groups').array().notNull(),
  expiresAt: instant('expires_at').notNull(),
});

/** A browser that has been sent to the provider has a row here, so that it can come back to any node, and only once. */
export const pendingSignIns = runchart.table('pending_sign_ins', {
  /** This is the SHA-256 of the `state` parameter, together with a secret in that browser's cookie. */
  hash: text('hash').primaryKey(),
  codeVerifier: text('code_verifier').notNull(),
  nonce: text('nonce').notNull(),
  returnTo: text('return_to').notNull(),
  expiresAt: instant('expires_at').notNull(),
});
