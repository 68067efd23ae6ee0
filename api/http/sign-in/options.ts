import { z } from 'zod';
import { duration } from '../../../machines/template/duration.ts';
import { isName } from '../../../runtime/names.ts';
import { type Scope, scopes } from '../../scopes.ts';

/** Who a host service says that a request comes from. */
export interface Identity {
  name: string;
  groups?: readonly string[];
  scopes: readonly Scope[];
  /** The only workspace that the caller can reach. Default: `default`. */
  workspace?: string;
}

/** Returns nothing for a request that the host does not recognise. It must not read the request's body. */
export type AuthenticateRequest = (
  request: Request,
) => Identity | null | undefined | Promise<Identity | null | undefined>;

export interface OidcOptions {
  /** The provider's address, below which it serves `/.well-known/openid-configuration`. */
  issuer: string;
  clientId: string;
  /** The name of the environment variable that holds the client's secret. */
  clientSecretEnv: string;
  /** The claim that lists a person's groups. Default: `groups`. */
  groupsClaim?: string;
  /** What the members of each group may do. A person who is in none of these groups cannot sign in. */
  scopes: Record<string, readonly Scope[]>;
  /** The workspace that people work in. Default: `default`. */
  workspace?: string;
  /** In milliseconds, or as a duration. Default: `12h`. */
  sessionLifetime?: number | string;
  /** The OAuth scopes to ask for besides `openid` and `email`. Default: `profile` and `groups`, if the provider has them. */
  requestScopes?: readonly string[];
}

export const nameSchema = z.string().refine(isName, 'Expected 1 to 200 characters with no control character');

/** The client's secret and people's tokens travel to this address, so only this machine may be reached without TLS. */
function isIssuer(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname } = new URL(text);
  return protocol === 'https:' || (protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

const oidcSchema = z.strictObject({
  issuer: z.string().refine(isIssuer, 'Expected an https:// address, or an http:// address on loopback'),
  clientId: z.string().min(1),
  clientSecretEnv: z.string().regex(/^[A-Za-z_]\w*$/, 'Expected the name of an environment variable'),
  groupsClaim: z.string().min(1).default('groups'),
  scopes: z
    .record(z.string(), z.array(z.enum(scopes)).min(1))
    .refine((byGroup) => Object.keys(byGroup).length > 0, 'Name at least one group, or nobody can sign in'),
  workspace: nameSchema.optional(),
  sessionLifetime: duration(
    z
      .int()
      .min(1)
      .max(365 * 86_400_000, 'must be at most 365d'),
  ).default(12 * 3_600_000),
  requestScopes: z.array(z.string().regex(/^[!-~]+$/, 'Expected one scope')).optional(),
});

export const authSchema = z.strictObject({ oidc: oidcSchema });

export type OidcSettings = z.output<typeof oidcSchema>;
