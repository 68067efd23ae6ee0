import { createHash, randomBytes } from 'node:crypto';

export const tokenPrefix = 'rctask_';

/** Only this hash of a task's token is stored. */
export function hashOfToken(token: string): string {
  return createHash('sha256').update(token).digest('base64url');
}

export function newTaskToken(): { token: string; tokenHash: string } {
  const token = tokenPrefix + randomBytes(32).toString('base64url');
  return { token, tokenHash: hashOfToken(token) };
}
