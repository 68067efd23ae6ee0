import { z } from 'zod';
import { RunchartError } from '../../machines/errors.ts';
import type { SecretSource } from '../contract/secrets.ts';
import type { Receiver } from '../core/receiver.ts';

export const receiversSchema = z
  .array(
    z.strictObject({
      on: z.array(z.enum(['gate', 'failure'])).min(1),
      urlEnv: z.string().regex(/^[A-Za-z_]\w*$/, 'Expected the name of the variable that holds the URL'),
      format: z.enum(['slack', 'json']).default('json'),
    }),
  )
  .refine((all) => new Set(all.map(({ urlEnv }) => urlEnv)).size === all.length, 'Two entries have one urlEnv')
  .describe('Where to post a notice when a gate opens or a run fails.');

const webUrl = z.url({ protocol: /^https?$/ }).regex(/^\w+:\/\/[^/@]*(\/|$)/);

/** Gives a receiver's URL, if its variable holds one. The URL is a secret, so no message or log may quote it. */
export function findUrl({ urlEnv }: Receiver, secret: SecretSource): string | undefined {
  return webUrl.safeParse(secret(urlEnv)).data;
}

export function requireUrl(receiver: Receiver, secret: SecretSource): void {
  if (findUrl(receiver, secret) !== undefined) return;
  const wanted = 'an http:// or https:// URL with no user name or password';
  throw new RunchartError(
    'invalid-input',
    `notify names the variable ${receiver.urlEnv}, which must be set to ${wanted}`,
  );
}
