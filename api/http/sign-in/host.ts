import { z } from 'zod';
import { issuesInWords } from '../../../machines/errors.ts';
import { scopes, withImplied } from '../../scopes.ts';
import type { Authenticate } from '../access.ts';
import { type AuthenticateRequest, nameSchema } from './options.ts';
import { requireSameOrigin } from './same-origin.ts';

const identitySchema = z.object({
  name: nameSchema,
  groups: z.array(z.string()).default([]),
  scopes: z.array(z.enum(scopes)),
  workspace: nameSchema.default('default'),
});

/** Accepts whomever the host service's `authenticate` names. */
export function hostCallers(authenticate: AuthenticateRequest, publicUrl: string | undefined): Authenticate {
  const identify = async (request: Request): Promise<z.output<typeof identitySchema> | undefined> => {
    const given = await authenticate(request);
    if (!given) return undefined;
    const { data, error } = identitySchema.safeParse(given);
    // This is a fault of the host and not of the request, so it goes to the log.
    if (error) throw new Error(`The result of authenticate is wrong. ${issuesInWords(error)}`);
    return data;
  };
  return async (token, request) => {
    const identity = await identify(request);
    if (!identity) return undefined;
    // No browser adds a bearer token by itself.
    if (token === '') requireSameOrigin(request, publicUrl);
    const isRevoked = async (): Promise<boolean> =>
      JSON.stringify(await identify(request)) !== JSON.stringify(identity);
    return { ...identity, scopes: withImplied(identity.scopes), isRevoked };
  };
}
