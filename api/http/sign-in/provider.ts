// The code flow with PKCE. This module is loaded when the first person signs in.
import * as oidc from 'openid-client';
import { messageOf } from '../../../machines/errors.ts';
import { own } from '../../../machines/json.ts';
import type { SecretSource } from '../../../runtime/contract/secrets.ts';
import { isName } from '../../../runtime/names.ts';
import { RequestError } from '../problem.ts';
import type { OidcSettings } from './options.ts';

const timeoutSeconds = 10;

/** These random values tie the provider's answer to the request that asked for it. */
export interface Checks {
  state: string;
  nonce: string;
  codeVerifier: string;
}

type ProviderSettings = OidcSettings & { secret: SecretSource };

export interface Person {
  name: string;
  groups: string[];
}

/** Returns the address at the provider to which the browser is sent. */
export async function authorizationUrl(
  settings: ProviderSettings,
  redirectUri: string,
  checks: Checks,
): Promise<string> {
  const config = await discover(settings);
  const supported = config.serverMetadata().scopes_supported ?? [];
  const others = settings.requestScopes ?? ['profile', 'groups'].filter((scope) => supported.includes(scope));
  return oidc.buildAuthorizationUrl(config, {
    redirect_uri: redirectUri,
    scope: ['openid', 'email', ...others].join(' '),
    state: checks.state,
    nonce: checks.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(checks.codeVerifier),
    code_challenge_method: 'S256',
  }).href;
}

/** Exchanges the code in the address that the browser came back to, and returns whom the provider vouches for. */
export async function identify(settings: ProviderSettings, callbackUrl: URL, checks: Checks): Promise<Person> {
  const claims = await claimsOf(await discover(settings), settings, callbackUrl, checks).catch((error) => {
    throw new RequestError('unauthorized', `The provider's answer was not accepted: ${reasonOf(error)}`);
  });
  const { email, email_verified: isVerified } = claims;
  if (!isName(email) || !email.includes('@')) throw new RequestError('forbidden', 'The provider gave no email address');
  // Some providers send this claim as text.
  if (isVerified !== true && isVerified !== 'true') {
    throw new RequestError('forbidden', `The provider has not verified the email address ${email}`);
  }
  return { name: email, groups: [own(claims, settings.groupsClaim)].flat().filter(isName) };
}

async function claimsOf(
  config: oidc.Configuration,
  { groupsClaim }: OidcSettings,
  callbackUrl: URL,
  { state, nonce, codeVerifier }: Checks,
): Promise<Record<string, unknown>> {
  const expected = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: codeVerifier };
  const tokens = await oidc.authorizationCodeGrant(config, callbackUrl, expected);
  // With an expected nonce, an answer that has no ID token is refused.
  const signed = tokens.claims() as oidc.IDToken;
  const hasEmail = 'email' in signed && 'email_verified' in signed;
  if ((hasEmail && groupsClaim in signed) || !config.serverMetadata().userinfo_endpoint) return signed;
  const info = await oidc.fetchUserInfo(config, tokens.access_token, signed.sub);
  // An address and its verification must come from the same source.
  const { email, email_verified } = hasEmail ? signed : info;
  return { ...info, ...signed, email, email_verified };
}

/** The provider is asked at each sign-in and never before, so one that is down holds up nothing else. */
async function discover({
  issuer,
  clientId,
  clientSecretEnv,
  secret: readSecret,
}: ProviderSettings): Promise<oidc.Configuration> {
  const secret = readSecret(clientSecretEnv);
  if (!secret) throw new RequestError('not-configured', `${clientSecretEnv} is not set in the server's environment`);
  const authenticateClient: oidc.ClientAuth = (server, ...rest) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (takesBasic ? oidc.ClientSecretBasic : oidc.ClientSecretPost)(secret)(server, ...rest);
  };
  const url = new URL(issuer);
  // Without the first of these, the library would rely on TLS alone and not check the ID token's signature.
  const execute = [oidc.enableNonRepudiationChecks, ...(url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [])];
  return oidc
    .discovery(url, clientId, undefined, authenticateClient, { execute, timeout: timeoutSeconds })
    .catch((error) => {
      throw new RequestError('provider-unavailable', `The provider ${issuer} cannot be used: ${reasonOf(error)}`);
    });
}

/** The library's own messages are general. The provider's error code, or the error's cause, says what was wrong. */
function reasonOf(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError) return error.error;
  if (error instanceof oidc.WWWAuthenticateChallengeError) return error.cause[0]?.parameters.error ?? error.message;
  return messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error);
}
