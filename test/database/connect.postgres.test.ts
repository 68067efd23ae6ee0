import { execFileSync } from 'node:child_process';
import { chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { isOutage } from '../../db/database.ts';
import { openServer } from '../../db/drivers/server.ts';
import { type PostgresServer, query, startPostgres } from '../support/postgres.ts';

// `secure` offers TLS and a unix socket. `plain` offers neither, and is read-only.
let secure: PostgresServer;
let plain: PostgresServer;
let folder: string;
const portOf = (server: PostgresServer) => new URL(server.url).port;
const fill = (text: string) =>
  text.replaceAll('DIR', folder).replaceAll('SECURE', portOf(secure)).replaceAll('PLAIN', portOf(plain));

function certify(name: string, subject: string, extra = '') {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${subject} -keyout ${name}.key -out ${name}.crt ${extra}`;
  execFileSync('openssl', command.trim().split(' '), { cwd: folder, stdio: 'ignore' });
  const { uid, gid } = statSync(folder);
  chownSync(join(folder, `${name}.key`), uid, gid);
}

beforeAll(async () => {
  [secure, plain] = await Promise.all([startPostgres(), startPostgres()]);
  folder = (await query(secure.url, 'show data_directory'))[0].data_directory as string;
  certify('server', 'db', '-addext subjectAltName=IP:127.0.0.1,DNS:db.test');
  certify('client', 'by_cert');
  await query(
    secure.url,
    "create user tls_only; create user plain_only; create user by_cert; create user by_password password 'a#b/c'",
  );
  const rules = [
    'hostssl all tls_only all trust',
    'hostnossl all plain_only all trust',
    'hostssl all by_cert all cert',
  ];
  rules.push('host all by_password all scram-sha-256', 'host all postgres all trust', 'local all all trust');
  writeFileSync(join(folder, 'pg_hba.conf'), rules.join('\n'));
  const settings = `ssl=on\nssl_ca_file='client.crt'\nunix_socket_directories='${folder}'\n`;
  writeFileSync(join(folder, 'postgresql.auto.conf'), settings);
  await query(plain.url, 'alter role postgres set default_transaction_read_only = on');
  await secure.crash();
  await secure.start();
}, 120_000);
afterAll(() => Promise.all([secure?.stop(), plain?.stop()]));
afterEach(() => vi.unstubAllEnvs());

const describeSession = `select case when ssl then 'tls' else 'plain' end as kind from pg_stat_ssl where pid = pg_backend_pid()`;

/** Gives `tls` or `plain`, as the server sees the connection, or else the error's message. */
async function connect(url: string, statement = describeSession, warn = vi.fn()) {
  const database = openServer(`postgres://${fill(url)}`, 1000, warn);
  try {
    return (await database.prepared<{ kind: string }>(statement, []))[0].kind;
  } catch (error) {
    return error.message;
  } finally {
    await database.close();
  }
}

const at = '127.0.0.1:SECURE/postgres';
const named = (host: string) => `postgres@${host}:SECURE/postgres?hostaddr=127.0.0.1&sslrootcert=DIR/server.crt`;

test.each([
  [`postgres@${at}`, /^tls$/],
  ['postgres@127.0.0.1:PLAIN/postgres', /^plain$/],
  [`plain_only@${at}?sslmode=prefer`, /^plain$/],
  [`postgres@${at}?sslmode=allow`, /^plain$/],
  [`tls_only@${at}?sslmode=allow`, /^tls$/],
  [`tls_only@${at}?sslmode=disable`, /no pg_hba.conf entry/],
  [`postgres@${at}?sslmode=require`, /^tls$/],
  ['postgres@127.0.0.1:PLAIN/postgres?sslmode=require', /does not offer TLS/],
  [`postgres@${at}?sslmode=require&sslrootcert=DIR/client.crt`, /TLS failed: self.signed/],
  [`postgres@${at}?sslmode=verify-ca`, /TLS failed: self.signed/],
  [`postgres@${at}?sslrootcert=system`, /TLS failed: self.signed/],
  [`postgres@${at}?sslmode=verify-full&sslrootcert=DIR/server.crt`, /^tls$/],
  [`${named('db.test')}&sslmode=verify-full`, /^tls$/],
  [`${named('other.test')}&sslmode=verify-full`, /TLS failed: Hostname/],
  [`${named('127.0.0.2')}&sslmode=verify-full`, /TLS failed: Hostname/],
  [`${named('other.test')}&sslmode=verify-ca`, /^tls$/],
  [`by_cert@${at}?sslcert=DIR/client.crt&sslkey=DIR/client.key`, /^tls$/],
  [`by_cert@${at}?sslmode=require`, /valid client certificate/],
  [`by_password:a#b%2Fc@${at}`, /^tls$/],
  [`by_password:wrong@${at}`, /^127.0.0.1:\d+: password authentication failed for user "by_password"$/],
  ['postgres@/postgres?host=DIR&port=SECURE&sslmode=require', /^plain$/],
  [`postgres@127.0.0.1:PLAIN,${at}`, /^tls$/],
  ['postgres@127.0.0.1:PLAIN/postgres?target_session_attrs=read-write', /read-only/],
  [`postgres@${at}?pgbouncer=true&supa=base-pooler.x&schema=public`, /^tls$/],
  [`postgres@${at}?sslmod=require`, /unrecognized configuration parameter "sslmod"/],
])('%s gives %s', async (url, expected) => {
  expect(await connect(url)).toMatch(expected);
});

test('the environment supplies what the URL lacks', async () => {
  const env = { PGHOST: '127.0.0.1', PGPORT: fill('SECURE'), PGUSER: 'postgres', PGSSLMODE: 'require' };
  for (const [name, value] of Object.entries({ ...env, PGTARGETSESSIONATTRS: 'any', PGOPTIONS: '-c work_mem=7MB' })) {
    vi.stubEnv(name, value);
  }
  expect(await connect('', "select current_setting('work_mem') as kind")).toBe('7MB');
  expect(await connect(':PLAIN')).toMatch(/does not offer TLS/);
});

test('channel_binding=require uses TLS, and warns of what is not checked', async () => {
  const warn = vi.fn();
  expect(await connect(`postgres@${at}?sslmode=allow&channel_binding=require`, describeSession, warn)).toBe('tls');
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/not bound.*certificate is not checked/)]]);
});

test('hosts that are all down are an outage, after which the pool works again', async () => {
  const database = openServer(fill(`postgres://postgres@127.0.0.1:PLAIN,${at}?max=1`), 1000, vi.fn());
  await secure.crash();
  for (const _ of [1, 2]) {
    const error = await database.prepared('select 1', []).catch((thrown) => thrown);
    expect([isOutage(error), error.message]).toEqual([true, expect.stringMatching(/read-only; .*ECONNREFUSED/)]);
  }
  await secure.start();
  expect(await database.prepared(describeSession, [])).toEqual([{ kind: 'tls' }]);
  await database.close();
});
