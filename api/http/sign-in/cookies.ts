import { generateCookie } from 'hono/cookie';
import { parse } from 'hono/utils/cookie';

/** A cookie that scripts cannot read, and that the browser sends only to the paths below `publicUrl`. */
export class PrivateCookie {
  readonly #name: string;
  readonly #path: string;
  readonly #secure: boolean;

  constructor(name: string, publicUrl: string) {
    const { protocol, pathname } = new URL(publicUrl);
    this.#path = pathname;
    this.#secure = protocol === 'https:';
    // `__Host-` keeps other subdomains from setting the cookie, but browsers allow it only for the path `/`.
    this.#name = this.#secure ? `${pathname === '/' ? '__Host-' : '__Secure-'}${name}` : name;
  }

  read(request: Request): string | undefined {
    return parse(request.headers.get('Cookie') ?? '', this.#name)[this.#name] || undefined;
  }

  /** Returns the value of a `Set-Cookie` header. With a lifetime of 0, it removes the cookie. */
  header(value: string, lifetimeMs: number): string {
    const maxAge = Math.ceil(lifetimeMs / 1000);
    // With `Strict`, the browser would leave the cookie out when it comes back from the provider.
    return generateCookie(this.#name, value, {
      path: this.#path,
      secure: this.#secure,
      httpOnly: true,
      sameSite: 'Lax',
      maxAge,
    });
  }
}
