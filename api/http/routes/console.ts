import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Context } from 'hono';
import { compress } from 'hono/compress';
import { html } from 'hono/html';
import { basePath } from 'hono/route';
import { getMimeType } from 'hono/utils/mime';
import { type SignInOptions, signInMetaName } from '../../console/client/sign-in-options.ts';
import { pageAt } from '../../console/navigation/pages.ts';
import type { Route } from '../route.ts';

/** This policy allows only scripts and styles from this host's files, so injected markup could not run anything. */
const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  // The editor draws its underlines with `data:` images.
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'self'",
  "form-action 'none'",
  // One click answers a gate, so no other page may put the console in a frame (clickjacking).
  "frame-ancestors 'none'",
].join('; ');

const headers = {
  'Content-Security-Policy': policy,
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
};

function builtFile(...path: string[]): string {
  const packageRoot = dirname(createRequire(import.meta.url).resolve('runchart/package.json'));
  return join(packageRoot, 'dist/api/console/static', ...path);
}

/**
 * Returns the path from a page to the console's root. It is relative, so it works behind a proxy that adds a prefix.
 */
function rootFrom(c: Context, page: string): string {
  if (page !== '') return '../'.repeat(page.split('/').length - 2) || './';
  return `./${encodeURIComponent(c.req.path.split('/').at(-1) ?? '')}/`;
}

/** `root` is the relative path from this page to the console's root. */
export async function consolePage(root: string, signIn: SignInOptions, status = 200): Promise<Response> {
  const page = await readFile(builtFile('index.html'), 'utf8');
  const added = html`<base href="${root}"><meta name="${signInMetaName}" content="${JSON.stringify(signIn)}">`;
  return new Response(
    page.replace('<head>', () => `<head>\n    ${added}`),
    {
      status,
      headers: { ...headers, 'Content-Type': 'text/html; charset=UTF-8', 'Cache-Control': 'no-cache' },
    },
  );
}

/** Serves the console's pages and files. They hold no data, so they need no token. */
export const consoleRoute =
  (signIn: SignInOptions): Route =>
  (app) => {
    app.get('/assets/:name', compress(), async (c, next) => {
      const name = c.req.param('name');
      if (!(await readdir(builtFile('assets'))).includes(name)) return next();
      return c.body(await readFile(builtFile('assets', name)), 200, {
        ...headers,
        'Content-Type': getMimeType(name) ?? 'application/octet-stream',
        // An asset's name includes the hash of its content, so it can be cached for ever.
        'Cache-Control': 'public, max-age=31536000, immutable',
      });
    });

    // This is a wildcard because, under a prefix, no named route matches both `/prefix` and `/prefix/`.
    app.get('/*', async (c, next) => {
      const page = c.req.path.slice(basePath(c).replace(/\/$/, '').length);
      if (!pageAt(page)) return next();
      return consolePage(rootFrom(c, page), signIn);
    });
  };
