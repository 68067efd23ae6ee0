import { createHash, randomBytes } from 'node:crypto';
import type { Orm } from '../../../db/database.ts';
import * as db from '../../../db/sessions.ts';
import { own } from '../../../machines/json.ts';
import type { AuditedChange, AuditLog } from '../../../runtime/audit-log.ts';
import type { SecretSource } from '../../../runtime/contract/secrets.ts';
import { type Scope, withImplied } from '../../scopes.ts';
import type { Authenticate } from '../access.ts';
import { RequestError } from '../problem.ts';
import { PrivateCookie } from './cookies.ts';
import type { OidcSettings } from './options.ts';
import type { Person } from './provider.ts';
import { requireSameOrigin } from './same-origin.ts';

export interface SignInParts {
  settings: OidcSettings;
  secret: SecretSource;
  publicUrl: string;
  orm: Orm;
  audit: AuditLog;
}

export const newSecret = (): string => randomBytes(32).toString('base64url');

/** The provider is part of the hash, so that a secret is worthless to an app on the same database that has another. */
export function hashOf({ issuer, clientId }: OidcSettings, ...secrets: string[]): string {
  return createHash('sha256')
    .update(JSON.stringify([issuer, clientId, ...secrets]))
    .digest('base64url');
}

/** The sessions of the people who have signed in. They are read for each request, so one that ends does so on every node. */
export class Sessions {
  readonly #parts: SignInParts;
  readonly #cookie: PrivateCookie;
  readonly #workspace: string;

  constructor(parts: SignInParts) {
    this.#parts = parts;
    this.#cookie = new PrivateCookie('runchart-session', parts.publicUrl);
    this.#workspace = parts.settings.workspace ?? 'default';
  }

  /** A request that brings a token is judged by that token alone. */
  readonly authenticate: Authenticate = async (token, request) => {
    const session = token === '' ? await this.#find(request) : undefined;
    const scopes = this.#scopesOf(session?.groups ?? []);
    if (!session || scopes.length === 0) return undefined;
    requireSameOrigin(request, this.#parts.publicUrl);
    const isRevoked = async (): Promise<boolean> => !(await this.#find(request));
    return { name: session.name, groups: session.groups, scopes, workspace: this.#workspace, isRevoked };
  };

  /** Starts a session in place of any that the browser has, and returns its `Set-Cookie` header. */
  async start(request: Request, person: Person): Promise<string> {
    const { settings, orm, audit } = this.#parts;
    const scopes = this.#scopesOf(person.groups);
    if (scopes.length === 0) {
      throw new RequestError('forbidden', `${person.name} is in no group that may use this server`);
    }
    await this.end(request);
    const secret = newSecret();
    await audit.record({ ...this.#change('signIn', person), details: { scopes } }, () =>
      db.insertSession(orm, { ...person, hash: hashOf(settings, secret) }, settings.sessionLifetime),
    );
    return this.#cookie.header(secret, settings.sessionLifetime);
  }

  /** Ends the request's session, if it has one, and returns the `Set-Cookie` header that removes it. */
  async end(request: Request): Promise<string> {
    const { orm, audit } = this.#parts;
    const session = await this.#find(request);
    if (session) await audit.record(this.#change('signOut', session), () => db.deleteSession(orm, session.hash));
    return this.#cookie.header('', 0);
  }

  async #find(request: Request): Promise<db.Session | undefined> {
    const secret = this.#cookie.read(request);
    if (secret === undefined) return undefined;
    return db.findSession(this.#parts.orm, hashOf(this.#parts.settings, secret));
  }

  #scopesOf(groups: readonly string[]): Scope[] {
    return withImplied(groups.flatMap((group) => own(this.#parts.settings.scopes, group) ?? []));
  }

  #change(operation: string, { name }: Person): AuditedChange {
    return { workspace: this.#workspace, actor: name, operation, target: null, details: {} };
  }
}
