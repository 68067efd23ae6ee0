import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../db/drivers/server/settings.ts';

const read = (url: string, env = {}, warn = vi.fn()) => readSettings(url, env, warn);
const routes = (url: string, env = {}) => read(url, env).routes.map(({ label, tls }) => (tls ? `${label} tls` : label));

function file(text: string, mode = 0o600) {
  const folder = mkdtempSync(join(tmpdir(), 'runchart-url-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'file'), text, { mode });
  return join(folder, 'file');
}

test.each([
  ['postgres://h/d', {}, ['h:5432 tls', 'h:5432']],
  ['postgresql://h:1?sslmode=allow\n', {}, ['h:1', 'h:1 tls']],
  ['postgres://', { PGHOST: 'a,b', PGPORT: '7', PGSSLMODE: 'require' }, ['a:7 tls', 'b:7 tls']],
  ['postgres://h?ssl=false', { PGSSLMODE: 'require' }, ['h:5432']],
  ['postgres://h', { PGSSL: 'require' }, ['h:5432 tls']],
  ['postgres://h?channel_binding=require', {}, ['h:5432 tls']],
  ['postgres://[::1]:1,b,c:3/d?sslmode=disable', {}, ['[::1]:1', 'b:5432', 'c:3']],
  ['postgres://h?hostaddr=127.0.0.2&port=9&sslmode=disable', {}, ['127.0.0.2:9']],
  ['postgres://u:p@/d?host=/cloudsql/p:r:i&sslmode=require', {}, ['/cloudsql/p:r:i/.s.PGSQL.5432']],
  ['postgres://%2Frun%2Fpg:6/d', {}, ['/run/pg/.s.PGSQL.6']],
])('%j with %j is reached at %j', (url, env, expected) => {
  expect(routes(url, env)).toEqual(expected);
});

test.each([
  ['postgres://u:a%2Fb%40%25@h/d', 'a/b@%'],
  ['postgres://u:a#b?c:d+e@f@h/d', 'a#b?c:d+e@f'],
  ['postgres://u:p@h?application_name=a@b', 'p'],
  ['postgres://h/d?password=a+b%26', 'a+b&'],
])('the password of %s is %s', (url, password) => {
  expect(read(url, { PGPASSWORD: 'other' }).routes[0]).toMatchObject({ label: 'h:5432', password });
});

test("providers' parameters stay with the client, and settings go to the server", () => {
  const query = 'pgbouncer=true&supa=x&schema=public&connection_limit=3&options=-c+a%3Db&search_path=s&datestyle=SQL';
  const settings = read(`postgres://me%40host@h/my%20db?${query}`, { PGAPPNAME: 'app' });
  expect(settings).toMatchObject({ pool: { size: 3 }, connectTimeoutMs: 5000, socketTimeoutMs: 20_000 });
  expect(settings.driver).toEqual({
    ...{ user: 'me@host', database: 'my db', prepare: false, keep_alive: 60 },
    connection: { options: '-c a=b', search_path: 's', application_name: 'app', DateStyle: 'ISO' },
  });
});

test('a service counts after the URL and before the environment', () => {
  const PGSERVICEFILE = file('[a]\nhost=no\n[b]\r\n# main\r\nhost=h\r\nport=1\r\nsslmode=require\r\n[c]\nport=3');
  expect(routes('postgres://:2?service=b', { PGSERVICEFILE, PGHOST: 'no' })).toEqual(['h:2 tls']);
  expect(() => read('postgres://', { PGSERVICEFILE, PGSERVICE: 'd' })).toThrow('"d" is not defined');
});

test('a password file gives each host its password, unless others can read it', () => {
  const text = '# comment\na:5432:other:u:no\na:*:d:u:x\\:y\\\\\r\n*:*:*:*:any\n';
  const passwords = (mode: number, warn) =>
    read('postgres://u@a,b/d?sslmode=disable', { PGPASSFILE: file(text, mode) }, warn).routes.map(
      (each) => each.password,
    );
  const warn = vi.fn();
  expect(passwords(0o600, warn)).toEqual(['x:y\\', 'any']);
  expect(passwords(0o640, warn)).toEqual(['', '']);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('chmod 600'));
});

test.each([
  ['/var/run/postgresql', 'localhost:*:*:*:local\n*:*:*:*:any', 'local'],
  ['/tmp', '/tmp:*:*:*:own\nlocalhost:*:*:*:local', 'own'],
  ['/cloudsql/db', 'localhost:*:*:*:local', ''],
  ['h', 'h:*:*:*\nh:*:*:*:ends\\', 'ends\\'],
])('for the host %s, the password file %j gives %j', (host, text, password) => {
  expect(read(`postgres://u@/d?host=${host}`, { PGPASSFILE: file(text) }).routes[0].password).toBe(password);
});

test.each([
  ['u:walnut/medlar@h/d', /password, percent-encode \//],
  ['u:4711/medlar@h/d', /password, percent-encode \//],
  ['u:x@walnut/medlar@h/d', /password, percent-encode \//],
  ['u:4711/walnut?medlar=x@h/d', /password, percent-encode \//],
  ['h?sslmode=disable&sslrootcert=system', /needs TLS/],
  ['u:walnut%medlar@h/d', /its password has a %/],
  ['u:walnut%00medlar@h/d', /its password contains a NUL/],
  ['u:walnut/d', /port is not a number/],
  ['h/d?password=walnut&medlar', /parameter 2 .* is not name=value/],
  ['u:walnut@::1/d', /IPv6/],
  ['u:walnut@h:70000/d', /from 1 to 65535/],
  ['u:walnut@h/d?sslmode=medlar', /sslmode .* one of: disable, allow/],
  ['h?sslmode=disable&channel_binding=require', /needs TLS/],
  ['h?sslrootcert=/no/such/file', /sslrootcert cannot be read/],
  ['h?gssencmode=require', /gssencmode/],
  ['h?require_auth=scram-sha-256', /not supported/],
  ['h?target_session_attrs=standby', /one of: any, read-write, primary/],
  ['h?host=a,b,c&port=1,2', /one for each host/],
  ['h?connect_timeout=soon', /whole number/],
])('postgres://%s is refused with its cause, and without the password', (rest, cause) => {
  expect(() => read(`postgres://${rest}`)).toThrow(cause);
  expect(() => read(`postgres://${rest}`)).not.toThrow(/walnut|medlar|4711/);
});
