import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Context } from 'hono';
import { compress } from 'hono/compress';
import { basePath } from 'hono/route';
import { getMimeType } from 'hono/utils/mime';
import { pageAt } from '../../console/navigation/pages.ts';
import type { Route } from '../route.ts';

/** Scripts and styles come from files of this host alone, so text that got into a page as markup could do nothing. */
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
  // One click answers a gate, so no other page may lay itself over this one.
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

/** The way from a page to the console's root. It is relative, so that it also holds behind a proxy that adds a prefix. */
function rootFrom(c: Context, page: string): string {
  if (page !== '') return '../'.repeat(page.split('/').length - 2) || './';
  return `./${encodeURIComponent(c.req.path.split('/').at(-1) ?? '')}/`;
}

/** The console's pages and files. They hold no data, and so need no token. */
export const consoleRoute: Route = (app) => {
  app.get('/assets/:name', compress(), async (c, next) => {
    const name = c.req.param('name');
    if (!(await readdir(builtFile('assets'))).includes(name)) return next();
    return c.body(await readFile(builtFile('assets', name)), 200, {
      ...headers,
      'Content-Type': getMimeType(name) ?? 'application/octet-stream',
      // Each name has the hash of its content.
      'Cache-Control': 'public, max-age=31536000, immutable',
    });
  });

  // A wildcard, because under a prefix no named route matches both `/prefix` and `/prefix/`.
  app.get('/*', async (c, next) => {
    const page = c.req.path.slice(basePath(c).replace(/\/$/, '').length);
    if (!pageAt(page)) return next();
    const html = await readFile(builtFile('index.html'), 'utf8');
    const based = html.replace('<head>', `<head>\n    <base href="${rootFrom(c, page)}">`);
    return c.html(based, 200, { ...headers, 'Cache-Control': 'no-cache' });
  });
};
