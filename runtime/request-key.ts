import { createHash } from 'node:crypto';

/** Gives the hash under which an idempotency key is stored. One key may serve requests that are about different things. */
export function requestKeyOf(idempotencyKey: string | null | undefined, ...about: string[]): string | undefined {
  if (idempotencyKey === undefined || idempotencyKey === null) return undefined;
  return createHash('sha256')
    .update(JSON.stringify([idempotencyKey, ...about]))
    .digest('base64url');
}
