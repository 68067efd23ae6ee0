import { generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { onTestFinished, vi } from 'vitest';

const people = {
  dana: { email: 'dana@example.com', email_verified: true, groups: ['sre', 'on-call'] },
  omar: { email: 'omar@example.com', email_verified: true, groups: ['dev'] },
  guest: { email: 'guest@example.com', email_verified: true, groups: ['constructor'] },
  unverified: { email: 'dana@example.com', email_verified: false, groups: ['sre'] },
  unstated: { email: 'dana@example.com', groups: ['sre'] },
  nameless: { groups: ['sre'] },
};

export const newKey = (): KeyObject => generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;
const key = newKey();
const clientSecret = 'the client: secret+1';

/** Runs a real OpenID provider until the test ends. Its login page has a link for each person, and asks no password. */
export async function startProvider(publicUrl: string) {
  // The provider warns, each time, that it keeps its data in memory.
  vi.spyOn(console, 'warn').mockImplementation(() => {});
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(stop);
  // To a browser, `localhost` is another site than the console's 127.0.0.1.
  const issuer = `http://localhost:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'runchart', client_secret: clientSecret, redirect_uris: [`${publicUrl}/auth/callback`] }],
    jwks: { keys: [{ ...key.export({ format: 'jwk' }), kid: 'key' }] },
    cookies: { keys: ['test'] },
    claims: { email: ['email', 'email_verified'], groups: ['groups'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  });

  let replacement: { claims: object; key: KeyObject } | undefined;
  provider.use(async (context, next) => {
    if (!context.path.startsWith('/interaction/')) {
      await next();
      if (replacement && context.body?.id_token) context.body.id_token = signAgain(context.body.id_token, replacement);
      return;
    }
    const { params } = await provider.interactionDetails(context.req, context.res);
    const accountId = context.query.as;
    if (!accountId) {
      context.body = `<!doctype html>${Object.keys(people).map((name) => `<a href="?as=${name}">${name}</a>`)}`;
      return;
    }
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = people[accountId]
      ? { login: { accountId }, consent: { grantId: await grant.save() } }
      : { error: 'access_denied' };
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  });
  server.on('request', provider.callback());

  vi.stubEnv('TEST_CLIENT_SECRET', clientSecret);
  return {
    oidc: {
      issuer,
      clientId: 'runchart',
      clientSecretEnv: 'TEST_CLIENT_SECRET',
      scopes: { sre: ['approve'], dev: ['run', 'approve'] },
    },
    stop,
    /** From now on, the ID tokens have these claims changed, and are signed with this key. */
    changeIdTokens(claims: object, otherKey = key) {
      replacement = { claims, key: otherKey };
    },
    /** Logs in as a browser would, and gives the address that the provider then sends it to. */
    async logIn(authorizationUrl: string, person: string): Promise<string> {
      const cookies: string[] = [];
      let url = authorizationUrl;
      while (url.startsWith(issuer)) {
        const headers = { Cookie: cookies.join('; ') };
        const response = await fetch(url.includes('/interaction/') ? `${url}?as=${person}` : url, {
          headers,
          redirect: 'manual',
        });
        const text = await response.text();
        if (!response.headers.has('Location')) throw new Error(`The provider said: ${text}`);
        cookies.unshift(...response.headers.getSetCookie().map((cookie) => cookie.split(';')[0]));
        url = new URL(response.headers.get('Location'), issuer).href;
      }
      return url;
    },
  };
}

function signAgain(token: string, { claims, key }: { claims: object; key: KeyObject }): string {
  const [header, payload] = token.split('.');
  const changed = { ...JSON.parse(Buffer.from(payload, 'base64url').toString()), ...claims };
  const text = `${header}.${Buffer.from(JSON.stringify(changed)).toString('base64url')}`;
  return `${text}.${sign('sha256', Buffer.from(text), key).toString('base64url')}`;
}
